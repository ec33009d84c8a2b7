"""Level Zero and OpenCL for Intel's GPUs, from Intel's repository for Ubuntu.

torch's XPU wheels bring the SYCL and oneCCL runtimes, and the host has the kernel driver.
"""

import shlex
from collections.abc import Sequence
from urllib.parse import urlsplit

from stackc_recipes._download import CLEAN_UP, UPSTREAM, Source
from stackc_recipes._parts import Block, PackageSource, Part, Run
from stackc_recipes._repository import REPOSITORY_TOOLS, add_suite
from stackc_recipes._system import APT_GET, APT_INSTALL, DROP_INDEX, with_words

_KEY = "https://repositories.intel.com/gpu/intel-graphics.key"


class intel_gpu(Block):
    """`version` is an LTS series, such as 2523, and `code_name` Ubuntu's, such as jammy."""

    def __init__(
        self,
        *,
        version: str,
        code_name: str,
        packages: Sequence[str] = ("intel-opencl-icd", "libze-intel-gpu1", "libze1"),
        repository: str = "https://repositories.intel.com/gpu/ubuntu",
        key: Source = UPSTREAM,
    ) -> None:
        source = PackageSource(repository, packages, f"{code_name}/lts/{version} unified")
        pin = ["Package: *", f'Pin: origin "{urlsplit(repository).hostname}"', "Pin-Priority: 600"]
        path = shlex.quote(urlsplit(repository).path or repository)
        commands = [
            *add_suite("intel_gpu", source, key, _KEY),
            with_words("printf '%s\\n' > /etc/apt/preferences.d/intel_gpu", pin),
            f"{APT_GET} update",
            # apt only warns of a repository that it cannot reach, and Ubuntu has older
            # packages of the same names.
            f"apt-get download --print-uris {packages[0]} | grep -F {path}",
            with_words(APT_INSTALL, packages),
            _link_loader(packages),
            DROP_INDEX,
            CLEAN_UP,
        ]
        parts: list[Part] = [REPOSITORY_TOOLS, Run(commands, key.files)]
        super().__init__(parts, parts)
        self.package_source = source


def _link_loader(packages: Sequence[str]) -> str:
    """Return what makes libze_loader.so, which oneCCL opens and only a -dev package has."""
    files = f"dpkg -L {shlex.join(packages)} | sed -n '/libze_loader[.]so[.]1$/s/[.]1$//p'"
    return f"{files} | \\\n    xargs -r -n 1 ln -sf libze_loader.so.1"


def remove_from_intel_mpi(*, libfabric: bool, mpi: bool) -> str:
    """Return what deletes those files of the impi-rt wheel that would hide the image's own.

    Its fi_info and fi_pingpong are scripts that fail without I_MPI_ROOT. Its libfabric has no
    provider for Slingshot. oneCCL opens it by name, and an RPATH would find it before the host's.
    """
    files = ["bin/fi_info", "bin/fi_pingpong"]
    files += ["lib/libfabric.so", "lib/libfabric.so.1"] * libfabric
    files += ["bin/mpiexec", "bin/mpiexec.hydra", "bin/mpirun"] * mpi
    prefix = "$(python3 -c 'import sysconfig; print(sysconfig.get_path(\"data\"))')"
    return (
        "if python3 -m pip show -q impi-rt 2>/dev/null; then \\\n"
        f'    cd "{prefix}" && \\\n    rm -f {" ".join(files)}; fi'
    )
