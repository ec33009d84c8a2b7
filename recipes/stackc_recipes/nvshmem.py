"""NVSHMEM, from NVIDIA's wheel, which has the libraries, the headers and every transport."""

from collections.abc import Mapping

from stackc_recipes._download import unpack_wheel, wheel_tools
from stackc_recipes._from_source import CXX_LIBRARY, prefix_variables
from stackc_recipes._parts import Block, Carry, Compile, Register, Variable
from stackc_recipes._system import register_libraries

_HOST = "libnvshmem_host.so"


class nvshmem(Block):
    """`cuda` is the major release. `variables` choose the transport."""

    def __init__(
        self,
        *,
        version: str,
        cuda: str,
        platform: str | None = None,
        sha256: str | None = None,
        prefix: str = "/usr/local/nvshmem",
        variables: Mapping[str, str] | None = None,
        has_pip: bool = False,
    ) -> None:
        requirement = f"nvidia-nvshmem-cu{cuda}=={version}"
        commands = [
            *unpack_wheel("nvshmem", requirement, platform, sha256, prefix),
            f"cd {prefix}/lib && mv {_HOST}.3 {_HOST}.{version}",
            f"ln -s {_HOST}.{version} {_HOST}.3 && ln -sf {_HOST}.3 {_HOST}",
            f"stackc_finish nvshmem {prefix}",
        ]
        settings = prefix_variables("NVSHMEM_HOME", prefix, programs=False)
        settings += (Variable(*each) for each in (variables or {}).items())
        register = Register([register_libraries("nvshmem", [f"{prefix}/lib"])])
        super().__init__(
            build=[wheel_tools(has_pip=has_pip) + CXX_LIBRARY, Compile(commands), *settings],
            runtime=[CXX_LIBRARY, Carry(prefix), register, *settings],
        )
