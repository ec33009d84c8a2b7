"""A virtual environment, in which pip may install on every distribution."""

from collections.abc import Sequence

from stackc_recipes import _pip as pip
from stackc_recipes._download import CLEAN_UP, Source
from stackc_recipes._from_source import PYTHON_LIBRARIES, TOOLCHAIN
from stackc_recipes._parts import Block, Carry, Packages, Part, Run, SearchPath, Variable
from stackc_recipes.conda import create_environment, create_pinned

_STANDALONE = "/opt/python"


def _variables(prefix: str) -> list[Part]:
    return [Variable("VIRTUAL_ENV", prefix), SearchPath("PATH", [f"{prefix}/bin"])]


def usable_pip(version: str | None) -> list[str]:
    """Return the commands that let pip install into a base's Python, whoever has made that."""
    marker = "$(python3 -c 'import sysconfig; print(sysconfig.get_path(\"stdlib\"))')"
    return [
        pip.ensure_pip(version),
        f'if [ -e "{marker}/EXTERNALLY-MANAGED" ]; then \\\n'
        "    python3 -m pip config --global set global.break-system-packages true; fi",
    ]


def headers_of(version: str | None, rpm: str | None = None) -> Packages:
    name = f"python{version or 3}"
    return Packages(apt=[f"{name}-dev"], rpm=[f"{rpm or name}-devel"])


class python(Block):
    """On the distribution's Python X.Y, or, without a `version`, on the first `python3` in PATH.

    `rpm` names the interpreter's package, where that is not `pythonX.Y`.
    """

    def __init__(
        self, *, version: str | None = None, rpm: str | None = None, prefix: str = "/opt/venv"
    ) -> None:
        name = f"python{version or 3}"
        interpreter = PYTHON_LIBRARIES + Packages(apt=[name], rpm=[rpm or name])
        # python3-venv brings distutils, which the versioned package lacks on Ubuntu 20.04.
        headers = headers_of(version, rpm) + Packages(apt=[f"{name}-venv", "python3-venv"])
        program = f"/usr/bin/{name}" if version else name
        create = [
            # The base's own Python packages stay visible.
            f"{program} -m venv --system-site-packages {prefix}",
            # An older pip passes over constraints that conflict, and over today's wheels.
            f"{prefix}/bin/{pip.PIP_INSTALL} 'pip>=22'",
        ]
        super().__init__(
            build=[TOOLCHAIN + interpreter + headers, Run(create), *_variables(prefix)],
            runtime=[interpreter, Carry(prefix), *_variables(prefix)],
        )


class python_standalone(Block):
    """On conda-forge's interpreter, for a version that the distribution lacks. conda itself, its
    linker and its libraries stay out of every search path."""

    def __init__(
        self,
        *,
        version: str,
        micromamba: Source,
        channel: str = "conda-forge",
        prefix: str = "/opt/venv",
        pinned: Sequence[Source] = (),
    ) -> None:
        solved = create_environment(_STANDALONE, micromamba, [channel], [f"python={version}"])
        files = [file for each in (micromamba, *pinned) for file in each.files]
        create = [
            *(create_pinned(_STANDALONE, micromamba, pinned) if pinned else solved),
            f"{_STANDALONE}/bin/python3 -m venv {prefix}",
            CLEAN_UP,
        ]
        tools = TOOLCHAIN + PYTHON_LIBRARIES
        super().__init__(
            build=[tools, Run(create, files), *_variables(prefix)],
            runtime=[PYTHON_LIBRARIES, Carry(_STANDALONE), Carry(prefix), *_variables(prefix)],
        )
