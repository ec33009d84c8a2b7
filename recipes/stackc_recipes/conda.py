"""A conda environment, first in PATH.

hpccm's block runs an unchecked installer, reorders the channels and does not quote the packages.
"""

from collections.abc import Sequence

from stackc_recipes._download import CLEAN_UP, Source
from stackc_recipes._from_source import TOOLCHAIN
from stackc_recipes._micromamba import MICROMAMBA, create_environment
from stackc_recipes._parts import Block, Carry, Part, Run, SearchPath, Variable
from stackc_recipes.python import LIBRARIES


class conda(Block):
    """`environment` is a file of the build context. The result always has Python and pip."""

    def __init__(
        self,
        *,
        micromamba: Source,
        channels: Sequence[str] = ("conda-forge",),
        packages: Sequence[str] = (),
        environment: str | None = None,
        prefix: str = "/opt/conda",
    ) -> None:
        commands = [
            *create_environment(prefix, micromamba, channels, [*packages, "pip"], environment),
            f"cp {MICROMAMBA} {prefix}/bin/",
            CLEAN_UP,
        ]
        files = [*micromamba.files, *([environment] if environment else [])]
        variables: list[Part] = [
            Variable("CONDA_PREFIX", prefix),
            SearchPath("PATH", [f"{prefix}/bin"]),
        ]
        super().__init__(
            build=[TOOLCHAIN + LIBRARIES, Run(commands, files), *variables],
            runtime=[LIBRARIES, Carry(prefix), *variables],
        )
