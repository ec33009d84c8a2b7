"""The bases of the packages that are compiled. They own `git`, `patches` and the build's flags."""

from collections.abc import Mapping, Sequence
from typing import Any

from hpccm.building_blocks import generic_autotools, generic_build, generic_cmake

from stackc import shell
from stackc.model.component import Component
from stackc.model.spec import Request
from stackc.model.value import Setting, export, parse_value
from stackc.sdk import sources
from stackc.sdk.args import cmake_flag
from stackc.sdk.build import Build
from stackc.sdk.choice import choose
from stackc.sdk.context import Context
from stackc.sdk.facts import Option, switch
from stackc.sdk.package import OptionGroup, Package
from stackc.sdk.programs import into_prefix
from stackc_recipes._from_source import CMAKE, CXX_LIBRARY, NOTHING, OPENMP
from stackc_recipes._parts import WORK_DIR, Block, Packages

_BUILD_FOLDER = "stackc-build"  # Sources may have a `build` of their own.

# The options of a package that is built with the base's GPU toolkit unless the spec says no.
TOOLKIT_SWITCHES = {
    "cuda": switch("`false` builds without CUDA although the base has it."),
    "rocm": switch("`false` builds without ROCm although the base has it."),
}


class Archive(Package, interface=True):
    """A package that comes as one archive, or from git. Its prefix is /usr/local/NAME."""

    option_groups: Sequence[OptionGroup] = ("archive", "source")

    def __init_subclass__(cls, *, interface: bool = False) -> None:
        super().__init_subclass__(interface=interface)
        if not interface and "prefix" not in vars(cls):
            cls.prefix = f"/usr/local/{cls.name.replace('_', '-')}"

    def resolve(self, request: Request, context: Context) -> Component:
        return sources.from_archive(request, choose(request, context), context)


class HpccmWrapper(Archive, interface=True):
    """A package whose `block` wraps hpccm's block of its name, which runs `configure`."""

    option_groups: Sequence[OptionGroup] = ("archive", "configure", "source", "args")


class MpiLibrary(HpccmWrapper, interface=True):
    """An MPI, of which a stack has one."""

    provides = ("mpi", "fabric-user")
    exclusive = "mpi"
    home = "MPI_HOME"
    options: Mapping[str, Option] = {
        "fortran": switch(
            "Build the Fortran bindings too. By default if another component has Fortran."
        )
    }


class BuildSystem(Archive, interface=True):
    """A package that one of hpccm's generic blocks builds, unless it has a `block` of its own."""

    build_packages = NOTHING  # the distribution's
    runtime_packages = NOTHING
    autogen: str | None = None  # makes a missing `configure`
    trim = True  # whether to delete the installed manuals and examples

    def generic(self, build: Build) -> Any:
        """Return hpccm's generic block."""
        raise NotImplementedError

    def tools(self, build: Build) -> Packages:
        """Return the packages of the build system itself."""
        return NOTHING

    def block(self, build: Build) -> Block:
        own = Packages.named(*build.options.get("packages", ()))
        return build.compiled(
            self.generic(build),
            build_packages=self.tools(build) + self.build_packages,
            runtime_packages=OPENMP + CXX_LIBRARY + own + self.runtime_packages,
            autogen=self.autogen,
            trim=self.trim,
        )


class Autotools(BuildSystem, interface=True):
    option_groups: Sequence[OptionGroup] = ("archive", "configure", "source")
    autogen: str | None = "autoreconf -i"

    def configure_args(self, build: Build) -> Sequence[str]:
        """Return its flags. The spec's `configure` comes after them, and so wins."""
        return ()

    def generic(self, build: Build) -> Any:
        flags = [f"--libdir={build.prefix}/lib", *self.configure_args(build)]
        return generic_autotools(
            configure_opts=_one_to_a_line([*flags, *build.options.get("configure", ())]),
            preconfigure=[*exports(build, mpi=True), *_make_prefix(build)],
            **_with_programs(
                build, "", "if make -n install >/dev/null 2>&1; then make install; fi"
            ),
            **_where(build),
        )


class CMake(BuildSystem, interface=True):
    options: Mapping[str, Option] = {
        "cmake": Option("More flags for `cmake`.", use="common/build_flags")
    }

    def cmake_args(self, build: Build) -> Sequence[str]:
        """Return its flags. The spec's `cmake` comes after them, and so wins."""
        return ()

    def tools(self, build: Build) -> Packages:
        return NOTHING if "cmake" in build.wiring else CMAKE

    def generic(self, build: Build) -> Any:
        flags = ["-DCMAKE_BUILD_TYPE=Release", "-DCMAKE_INSTALL_LIBDIR=lib"]
        wired = (p for role, p in build.wiring.items() if role not in ("compiler", "cmake"))
        if prefixes := ";".join(dict.fromkeys(filter(None, wired))):
            flags.append(f"-DCMAKE_PREFIX_PATH={prefixes}")
        if build.stack.platform and build.gpu_archs:
            flags += build.stack.platform.cmake_flags(build.gpu_archs)
        flags += [*self.cmake_args(build), *map(cmake_flag, build.options.get("cmake", ()))]
        return generic_cmake(
            build_directory=_BUILD_FOLDER,
            cmake_opts=_one_to_a_line(flags),
            # CMake finds an MPI by itself, and wants the plain compilers.
            preconfigure=[*exports(build, mpi=False), *_make_prefix(build)],
            **_with_programs(build, _BUILD_FOLDER, "cmake -P cmake_install.cmake"),
            **_where(build),
        )


class Meson(BuildSystem, interface=True):
    def tools(self, build: Build) -> Packages:
        return Packages.named("meson", "ninja-build")

    def generic(self, build: Build) -> Any:
        flags = [f"--prefix={build.prefix}", "--libdir=lib", "--buildtype=release"]
        flags += build.options.get("meson", ())
        setup = shell.join(["meson", "setup", _BUILD_FOLDER, *flags])
        return generic_build(
            build=[*exports(build, mpi=False), setup, f"ninja -C {_BUILD_FOLDER}"],
            install=[f"ninja -C {_BUILD_FOLDER} install", *_programs(build, _BUILD_FOLDER)],
            **_where(build),
        )


class Make(BuildSystem, interface=True):
    def generic(self, build: Build) -> Any:
        # Makefiles name the prefix in either case.
        prefix = [f"PREFIX={build.prefix}", f"prefix={build.prefix}"]
        flags = build.options.get("make", ())
        install = shell.join(["make", "install", *prefix, *(f for f in flags if "=" in f)])
        if programs := build.options.get("programs"):
            install = shell.join(["install", "-D", "-t", f"{build.prefix}/bin", *programs])
        commands = [*exports(build, mpi=True), f"make -j$(nproc) {shell.join([*prefix, *flags])}"]
        return generic_build(build=commands, install=[install], **_where(build))


def exports(build: Build, *, mpi: bool) -> list[str]:
    """Return the commands that name the compilers, and set the component's `build_env`."""
    stated = {setting.name for setting in build.stack.contents.build_env}
    compilers = (pair for pair in build.compilers(mpi=mpi).items() if pair[0] not in stated)
    words = " ".join(f"{name}={shell.quote(value)}" for name, value in compilers)
    platform, has_archs = build.stack.platform, build.options.get("gpu_archs") and build.gpu_archs
    archs = platform.arch_variables(build.gpu_archs) if platform and has_archs else {}
    own = {**archs, **build.options.get("build_env", {})}.items()
    settings = (Setting(name, parse_value(build.filled(text))) for name, text in own)
    return [*([f"export {words}"] if words else []), *map(export, settings)]


def project_folder(build: Build) -> str:
    return f"{build.folder}/{build.options.get('directory', '')}".rstrip("/")


def _programs(build: Build, built_in: str) -> list[str]:
    top = project_folder(build)
    folder = f"{top}/{built_in}".rstrip("/")
    return into_prefix(build.options.get("programs", ()), top, folder, build.prefix)


def _make_prefix(build: Build) -> list[str]:
    """hpccm goes there before `postinstall`."""
    return [f"mkdir -p {build.prefix}"] * bool(build.options.get("programs"))


def _with_programs(build: Build, built_in: str, install: str) -> dict[str, Any]:
    """Return hpccm's keywords. `install` also serves a project that has no such target."""
    if not (copying := _programs(build, built_in)):
        return {}
    enter, *rest = copying
    return {"install": False, "postinstall": [enter, install, *rest]}


def _where(build: Build) -> dict[str, Any]:
    # The block's own download is left out, but it wants a URL.
    url = f"{build.component.name}.tar"
    return {"url": url, "directory": project_folder(build), "prefix": build.prefix, "wd": WORK_DIR}


def _one_to_a_line(flags: Sequence[str]) -> list[str]:
    """Return them as one item, since hpccm would sort several."""
    return [" \\\n    ".join(map(shell.quote, flags))]
