"""The options after `--`, which go to the engine's build command."""

import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from functools import cached_property
from pathlib import Path

from stackc.diagnostics import hide_credentials

# These say how an engine runs, or describe the run. Any other is taken to change the image.
# The names are from the help of buildah 1.28, buildx 0.13 and Apptainer 1.4.
_NO_INPUT = re.compile(
    r"-[qmtF]|--(label|annotation|tag|no-cache.*|cache-.*|disable-cache|pull.*|force|force-rm|rm"
    r"|creds|authfile|cert-dir|tls-verify|no-https|docker-login|docker-host|secret|ssh|retry.*"
    r"|network|add-host|dns.*|http-proxy|builder|isolation|runtime.*|fakeroot|userns|no-cleanup"
    r"|jobs|memory.*|cpu-.*|cpuset-.*|shm-size|ulimit|cgroup.*|quiet|progress|logfile|iidfile"
    r"|metadata-file|ignorefile|tmpdir|storage-.*|root|runroot|ignore-fakeroot-command|ignore-subuid)"
)
# These are about the image or its file, and not about the build of one of its components.
_OF_THE_IMAGE = re.compile(
    r"-[otseuTF]|--(push|load|output|tag|target|iidfile|metadata-file|logfile|label|annotation|pull.*"
    r"|squash.*|manifest|sign-by|format|layers|no-cache.*|cache-to|cache-ttl|ignorefile|attest|sbom.*"
    r"|provenance|sandbox|encrypt|passphrase|pem-path|mksquashfs-args|section|update|notest|force)"
)
_INTO_STEPS = re.compile(r"--(env|volume|bind|mount)|-[vB].*")
_VARIABLES = ("--build-arg", "--env")
_LABELS = ("--label", "--annotation")
_PROXY = re.compile(r"(https?|ftp|all|no)_proxy", re.IGNORECASE)
# Wider than the rule that refuses a URL, since a false match here only stars out a value.
_MAY_NAME_A_SECRET = re.compile(
    r"token|secret|credential|passw|passphrase|(auth|key|pass)(?![a-z])|(?<![a-z])(pat|pwd?)(?![a-z])",
    re.IGNORECASE,
)
# Of buildah, of BuildKit, and of mksquashfs, which refuses the variable beside one of its own.
_DATE = re.compile(
    r"--(timestamp|source-date-epoch)=|--build-arg=SOURCE_DATE_EPOCH(=|$)"
    r"|(--mksquashfs-args=.*)?-(mkfs|all|fs)-?time\b"
)
_OFF = ("false", "never", "missing", "ifmissing")
_SHORTEST_SECRET = 4  # Starring out a shorter text everywhere would only garble the log.


@dataclass(frozen=True)
class EngineOptions:
    words: Sequence[str] = ()

    def __bool__(self) -> bool:
        return bool(self.words)

    @cached_property
    def _options(self) -> list[tuple[str, str, list[str]]]:
        """Each one's name, its value and its words. stackc gives the only plain arguments."""
        groups: list[list[str]] = []
        for word in self.words:
            if not groups or (word.startswith("-") and groups[-1] != ["--mksquashfs-args"]):
                groups.append([])
            groups[-1].append(word)
        return [(*"=".join(group).partition("=")[::2], group) for group in groups]

    @property
    def refreshes(self) -> bool:
        """Whether they ask for the steps to be run again."""
        return any(
            (name.startswith("--no-cache") and value not in _OFF)
            or (name == "--cache-ttl" and re.fullmatch("0[smh]?", value))
            for name, value, _ in self._options
        )

    @property
    def pulls(self) -> bool:
        """Whether they ask for the bases to be fetched again."""
        asked = (value for name, value, _ in self._options if name in ("--pull", "--pull-always"))
        return any(value not in _OFF for value in asked)

    @property
    def sets_date(self) -> bool:
        return any(_DATE.match(f"{name}={value}") for name, value, _ in self._options)

    def without(self, prefix: str) -> "EngineOptions":
        kept = (words for name, _, words in self._options if not name.startswith(prefix))
        return EngineOptions([word for words in kept for word in words])

    @property
    def for_component(self) -> "EngineOptions":
        kept = (words for name, _, words in self._options if not _OF_THE_IMAGE.fullmatch(name))
        return EngineOptions([word for words in kept for word in words])

    @property
    def may_pass_secret(self) -> bool:
        """Whether they show every step a variable or a folder of the builder's."""
        return any(_INTO_STEPS.fullmatch(name) for name, _, _ in self._options)

    def value(self, name: str) -> str | None:
        return next((value for own, value, _ in reversed(self._options) if own == name), None)

    def has(self, *names: str) -> bool:
        return any(name in names for name, _, _ in self._options)

    @property
    def for_pulling(self) -> list[str]:
        """The words that say how to reach the registries of the bases."""
        names = ("--creds", "--authfile", "--cert-dir", "--tls-verify")
        return [word for name, _, words in self._options if name in names for word in words]

    def paths(self, *names: str) -> list[Path]:
        return [Path(value) for name, value, _ in self._options if name in names and value]

    def inputs(self) -> Iterator[str]:
        """Yield those that can change what an image holds."""
        for name, value, _ in self._options:
            variable = value.partition("=")[0]
            is_access = _PROXY.fullmatch(variable) or _MAY_NAME_A_SECRET.search(variable)
            if _NO_INPUT.fullmatch(name) or (name == "--build-arg" and is_access):
                continue
            yield f"{name}={value}"
            # A name alone, or one with a star, takes its value from the environment.
            if name in _VARIABLES and "=" not in value:
                names = sorted(each for each in os.environ if fnmatchcase(each, value))
                yield from (f"{each}={os.environ[each]}" for each in names)

    def secret_files(self) -> Iterator[Path]:
        yield from self.paths("--authfile", "--pem-path")
        for name, value, _ in self._options:
            if name == "--ssh":
                yield from map(Path, filter(None, value.partition("=")[2].split(",")))
            elif name == "--secret":
                yield from map(Path, re.findall(r"(?:^|,)(?:src|source)=([^,]+)", value))

    def hide(self, text: str) -> str:
        """Star out the passwords and tokens that they give, and any in a URL.

        A variable of any name may hold one, so no value is shown beside its name.
        """
        for name, value, _ in self._options:
            if name in _VARIABLES and value.partition("=")[2]:
                text = text.replace(value, f"{value.partition('=')[0]}=***")
        for secret in self._secrets:
            text = text.replace(secret, "***")
        return hide_credentials(text)

    @cached_property
    def _secrets(self) -> list[str]:
        found = []
        for name, value, _ in self._options:
            variable, _, given = value.partition("=")
            if name == "--creds":
                found += [value, value.partition(":")[2]] if ":" in value else []
            elif name in (*_VARIABLES, *_LABELS) and _MAY_NAME_A_SECRET.search(variable):
                found.append(given)
            elif name.startswith("--cache-"):
                pairs = (each.partition("=") for each in value.split(","))
                found += [given for key, _, given in pairs if _MAY_NAME_A_SECRET.search(key)]
            elif _MAY_NAME_A_SECRET.search(name) and name != "--secret":
                found.append(value)
        return sorted({s for s in found if len(s) >= _SHORTEST_SECRET}, key=len, reverse=True)
