"""Building a component of one's own, through hpccm's generic blocks."""

from collections.abc import Callable
from typing import Any

from hpccm.building_blocks import generic_autotools, generic_build, generic_cmake

from stackc import shell
from stackc.builders.extension.block import pip_build
from stackc.load.args import cmake_flag
from stackc.load.own import PLACEHOLDER
from stackc.model.component import Component
from stackc.model.stack import Stack
from stackc.model.value import Setting, parse_value
from stackc.plan.blocks import compiled, compilers_of, sources_of
from stackc.plan.pip import config_flags, has_own_python, pip_command
from stackc.render.common import export
from stackc_recipes._download import CLEAN_UP
from stackc_recipes._extension import check_imports
from stackc_recipes._from_source import CMAKE, CXX_LIBRARY, NOTHING, OPENMP, TOOLCHAIN
from stackc_recipes._parts import WORK_DIR, Block, Packages, Part, Run

_MESON = Packages(apt=["meson", "ninja-build"], rpm=["meson", "ninja-build"])
_BUILD_FOLDER = "stackc-build"  # Sources may have a `build` of their own.


def block(component: Component, stack: Stack) -> Block:
    build = _Build(component, stack)
    if build.system == "pip":
        return build.pip()
    makers: dict[str, tuple[Callable[[], Any], Packages]] = {
        "cmake": (build.cmake, NOTHING if "cmake" in component.wiring else CMAKE),
        "autotools": (build.autotools, NOTHING),
        "meson": (build.meson, _MESON),
        "make": (build.make, NOTHING),
    }
    make, tools = makers[build.system]
    return compiled(
        make(),
        component,
        build_packages=tools,
        trim=False,
        runtime_packages=OPENMP + CXX_LIBRARY + build.packages,
        autogen="autoreconf -i" if build.system == "autotools" else None,
    )


class _Build:
    def __init__(self, component: Component, stack: Stack) -> None:
        self.component, self.stack, self.options = component, stack, component.options
        self.system, self.prefix = self.options["build"], component.prefix
        self.packages = Packages(*[self.options.get("packages", ())] * 2)
        self.top = f"{WORK_DIR}/{component.name}"
        self.folder = f"{self.top}/{self.options.get('directory', '')}".rstrip("/")
        self.archs = stack.gpu_archs if stack.platform and "gpu-toolkit" in component.wiring else ()

    def cmake(self) -> Any:
        flags = ["-DCMAKE_BUILD_TYPE=Release", "-DCMAKE_INSTALL_LIBDIR=lib"]
        wired = (
            p for role, p in self.component.wiring.items() if role not in ("compiler", "cmake")
        )
        if prefixes := ";".join(dict.fromkeys(filter(None, wired))):
            flags.append(f"-DCMAKE_PREFIX_PATH={prefixes}")
        if self.stack.platform and self.archs:
            flags += self.stack.platform.cmake_flags(self.archs)
        flags += map(cmake_flag, self._flags("cmake"))
        return generic_cmake(
            build_directory=_BUILD_FOLDER,
            cmake_opts=[" \\\n    ".join(map(shell.quote, flags))],
            # CMake finds an MPI by itself, and wants the plain compilers.
            preconfigure=self._exports(mpi=False),
            **self._where(),
        )

    def autotools(self) -> Any:
        flags = [f"--libdir={self.prefix}/lib", *self._flags("configure")]
        return generic_autotools(
            configure_opts=[" \\\n    ".join(map(shell.quote, flags))],
            preconfigure=self._exports(mpi=True),
            **self._where(),
        )

    def meson(self) -> Any:
        flags = [f"--prefix={self.prefix}", "--libdir=lib", "--buildtype=release"]
        setup = shell.join(["meson", "setup", _BUILD_FOLDER, *flags, *self._flags("meson")])
        return generic_build(
            build=[*self._exports(mpi=False), setup, f"ninja -C {_BUILD_FOLDER}"],
            install=[f"ninja -C {_BUILD_FOLDER} install"],
            **self._where(),
        )

    def make(self) -> Any:
        # Makefiles name the prefix in either case.
        prefix, flags = [f"PREFIX={self.prefix}", f"prefix={self.prefix}"], self._flags("make")
        variables = [flag for flag in flags if "=" in flag]
        install = shell.join(["make", "install", *prefix, *variables])
        if programs := self.options.get("programs"):
            install = shell.join(["install", "-D", "-t", f"{self.prefix}/bin", *programs])
        build = f"make -j$(nproc) {shell.join([*prefix, *flags])}"
        return generic_build(
            build=[*self._exports(mpi=True), build], install=[install], **self._where()
        )

    def pip(self) -> Block:
        source, (first, words) = sources_of(self.component), pip_command(self.stack)
        arguments = [*config_flags(self.options.get("config_settings", {})), self.folder]
        commands = [*source.unpack("", self.top), *self._exports(mpi=False)]
        modules = self.options.get("imports", ())
        if "torch" in self.component.wiring:
            commands += pip_build(self.component, self.stack, arguments, modules)
        else:
            roles = (self.stack.catalog.roles_of(name) for name in self.component.wiring)
            # An extension must be compiled against the very package that the image has.
            words += ["--no-build-isolation"] * any("python-package" in own for own in roles)
            commands += [*first, shell.join([*words, *arguments])]
            commands += [*(check_imports(modules, None) if modules else []), CLEAN_UP]
        parts: list[Part] = [TOOLCHAIN + source.tools + self.packages, Run(commands, source.files)]
        return Block(parts, [self.packages] if has_own_python(self.stack) else parts)

    def _where(self) -> dict[str, Any]:
        # The block's own download is left out, but it wants a URL.
        url = f"{self.component.name}.tar"
        return {"url": url, "directory": self.folder, "prefix": self.prefix, "wd": WORK_DIR}

    def _exports(self, *, mpi: bool) -> list[str]:
        stated = {setting.name for setting in self.stack.contents.build_env}
        compilers = compilers_of(self.component, self.stack, mpi=mpi)
        variables = {name: value for name, value in compilers.items() if name not in stated}
        words = " ".join(f"{name}={shell.quote(value)}" for name, value in variables.items())
        own = self.options.get("build_env", {}).items()
        settings = (Setting(name, parse_value(self._filled(text))) for name, text in own)
        return [*([f"export {words}"] if words else []), *map(export, settings)]

    def _flags(self, key: str) -> list[str]:
        return [self._filled(flag) for flag in self.options.get(key, ())]

    def _filled(self, text: str) -> str:
        platform = self.stack.platform
        values = {
            **self.component.wiring,
            "version": self.component.version,
            "source": self.top,
            "prefix": self.prefix,
            "gpu_archs": platform.arch_list(self.archs) if platform else "",
            "gpu_arch": self.archs[0] if self.archs else "",
        }
        return PLACEHOLDER.sub(lambda match: values.get(match[1]) or "", text)
