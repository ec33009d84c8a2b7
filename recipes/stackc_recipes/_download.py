"""Downloads that are retried, and checked before they are used."""

import shlex
from dataclasses import dataclass

from stackc_recipes._parts import WORK_DIR, Packages, input_path

DOWNLOAD_TOOLS = Packages(apt=["ca-certificates", "wget"], rpm=["ca-certificates", "wget"])
ARCHIVE_TOOLS = DOWNLOAD_TOOLS + Packages(
    apt=["bzip2", "gzip", "tar", "xz-utils"], rpm=["bzip2", "gzip", "tar", "xz"]
)


def retried(command: str) -> str:
    """Five tries. A loop, because older wget and git do not retry a failed name look-up."""
    return (
        f"for try in 1 2 3 4 5; do \\\n    {command} && break; \\\n"
        "    [ $try -lt 5 ] && sleep $((try * 2)) || exit 1; done"
    )


@dataclass(frozen=True)
class Source:
    """A file from a URL or from the build context. With neither, the block's own URL applies."""

    url: str | None = None
    file: str | None = None
    sha256: str | None = None

    @property
    def files(self) -> tuple[str, ...]:
        return (self.file,) if self.file else ()

    def fetch(self, default_url: str, name: str) -> tuple[list[str], str]:
        """The commands that get and check the file, and its quoted path afterwards."""
        commands = [f"mkdir -p {WORK_DIR}"]
        if self.file:
            path = shlex.quote(input_path(self.file))
        else:
            path = f"{WORK_DIR}/{name}"
            url = shlex.quote(self.url or default_url)
            commands.append(retried(f"wget -nv --tries=1 --timeout=60 -O {path} {url}"))
        if self.sha256:
            commands.append(f"printf '%s  %s\\n' {self.sha256} {path} | sha256sum -c -")
        return commands, path

    def unpack(self, default_url: str, folder: str) -> list[str]:
        """Make the archive's top folder `folder`, whatever its name and compression."""
        commands, path = self.fetch(default_url, "archive")
        scratch = f"{WORK_DIR}/unpacked"
        return [
            *commands,
            f"mkdir {scratch} && tar -xf {path} -C {scratch} --no-same-owner",
            f"mv {scratch}/* {folder}",
        ]


UPSTREAM = Source()
CLEAN_UP = f"cd / && rm -rf {WORK_DIR}"
