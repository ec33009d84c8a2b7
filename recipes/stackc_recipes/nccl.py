"""NCCL, from source or from NVIDIA's packages or wheel, in place of the base's."""

import shlex
from collections.abc import Mapping, Sequence
from typing import Any

import hpccm.building_blocks as upstream

from stackc_recipes import _parts as parts
from stackc_recipes import _system as system
from stackc_recipes._cuda import gencode_variable
from stackc_recipes._download import CLEAN_UP, UPSTREAM, Source, unpack_wheel, wheel_tools
from stackc_recipes._from_source import CXX_LIBRARY, PYTHON, SourceBlock, prefix_variables
from stackc_recipes._repository import REPOSITORY_TOOLS, Repository, trust, yum_definition

_PACKAGES = parts.Packages(apt=["libnccl-dev", "libnccl2"], rpm=["libnccl", "libnccl-devel"])
_KEYRING = f"{parts.WORK_DIR}/nccl.gpg"


class nccl(SourceBlock):
    """From source. `version` has no `-1`; `cuda` is the toolkit's prefix."""

    def __init__(
        self,
        *,
        version: str,
        source: Source = UPSTREAM,
        prefix: str = "/usr/local/nccl",
        cuda: str = "/usr/local/cuda",
        gpu_archs: Sequence[str] = (),
        args: Mapping[str, Any] | None = None,
    ) -> None:
        variables = (args or {}).get("make_variables", {})
        block = upstream.nccl(
            build=True,
            version=f"{version}-1",
            prefix=prefix,
            wd=parts.WORK_DIR,
            make_variables={"CUDA_HOME": cuda, **gencode_variable(gpu_archs), **variables},
            install=[f"rm -f {prefix}/lib/libnccl_static.a"],
        )
        super().__init__(
            block[-1],
            source=source,
            prefix=prefix,
            variables=prefix_variables("NCCL_HOME", prefix, programs=False),
            build_packages=PYTHON,
            replace=system.remove_commands(_PACKAGES, else_delete_files=True),
        )


class nccl_wheel(parts.Block):
    """Unpacks NVIDIA's wheel into a prefix, where any program can use it.

    `requirement` is like `nvidia-nccl-cu12==2.27.7`, and `platform` the tag of the file that
    `sha256` belongs to. `has_pip` is whether the base has pip.
    """

    def __init__(
        self,
        *,
        version: str,
        requirement: str,
        platform: str | None = None,
        sha256: str | None = None,
        prefix: str = "/usr/local/nccl",
        has_pip: bool = False,
    ) -> None:
        register = parts.Register([system.register_libraries("nccl", [f"{prefix}/lib"])])
        commands = [
            *unpack_wheel("nccl", requirement, platform, sha256, prefix),
            f"cd {prefix}/lib && mv libnccl.so.2 libnccl.so.{version}",
            f"ln -s libnccl.so.{version} libnccl.so.2 && ln -s libnccl.so.2 libnccl.so",
            f"stackc_finish nccl {prefix}",
        ]
        tools = wheel_tools(has_pip=has_pip) + CXX_LIBRARY
        replace = parts.Housekeeping(system.remove_commands(_PACKAGES, else_delete_files=True))
        variables = prefix_variables("NCCL_HOME", prefix, programs=False)
        super().__init__(
            build=[tools, replace, parts.Compile(commands), *variables],
            runtime=[CXX_LIBRARY, replace, parts.Carry(prefix), register, *variables],
        )


class nccl_packages(parts.Block):
    """`cuda` is the X.Y that the packages were built for. `repository` replaces their folder."""

    def __init__(
        self, *, version: str, cuda: str, repository: str | None = None, key: Source = UPSTREAM
    ) -> None:
        vendor = Repository.of(upstream.nccl(version=f"{version}-1", cuda=cuda))
        url = (repository or vendor.url).rstrip("/")

        def installing(packages: Sequence[str]) -> list[parts.Part]:
            commands = [*trust(key, vendor.key_url, _KEYRING), *_install(url, packages)]
            install = parts.Run([*commands, system.DROP_INDEX, CLEAN_UP], key.files)
            return [REPOSITORY_TOOLS, install, parts.Variable("NCCL_HOME", "/usr")]

        libraries = [name for name in vendor.packages if not name.startswith("libnccl-dev")]
        super().__init__(installing(vendor.packages), installing(libraries))
        self.package_source = parts.PackageSource(url, vendor.packages)


def _install(url: str, packages: Sequence[str]) -> list[str]:
    if not system.uses_apt():
        return [
            *system.remove_commands(_PACKAGES, else_delete_files=False),
            yum_definition("stackc-nccl", url),
            system.with_words("yum install -y", packages),
            "rm /etc/yum.repos.d/stackc-nccl.repo",
        ]
    # A source list of its own: apt refuses a repository that the base lists under another key.
    only = f"-o Dir::Etc::SourceList={parts.WORK_DIR}/nccl.list -o Dir::Etc::SourceParts=/dev/null"
    line = shlex.quote(f"deb [signed-by={_KEYRING}] {url} /")
    names = " ".join(package.partition("=")[0] for package in packages)
    return [
        f"echo {line} > {parts.WORK_DIR}/nccl.list",
        f"{system.APT_GET} update {only}",
        system.with_words(f"{system.APT_REPLACE} \\\n    {only}", packages),
        f"apt-mark hold {names}",
    ]
