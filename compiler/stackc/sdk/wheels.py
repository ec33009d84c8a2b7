"""Compiling a Python package into a wheel, and installing that, so that it is compiled once."""

from collections.abc import Sequence
from dataclasses import dataclass
from posixpath import dirname

from stackc import shell
from stackc.sdk.build import Build
from stackc.sdk.pip import pip_command
from stackc_recipes import _pip as pip
from stackc_recipes._download import CLEAN_UP
from stackc_recipes._parts import BuildWheel, InstallWheel, Part, Run
from stackc_recipes._system import with_words


@dataclass(frozen=True, kw_only=True)
class WheelBuild:
    """What pip is to build, and how the wheel is installed."""

    sources: Run  # gets them, and sets what the build needs
    arguments: Sequence[str]  # of `pip wheel`, unless the lock has the source archive
    pinned: pip.Pinned | None
    tools: Sequence[str] = ()  # requirements to install first, unless they are pinned
    project: str = ""  # the wheel's, where that is a release from an index
    # The arguments of `pip install` that bring what it depends on.
    dependencies: Sequence[str] | None = None
    needs: Sequence[str] = ()  # components that it includes headers of
    after_build: Sequence[str] = ()
    after_install: Sequence[str] = ()

    def parts(self, build: Build) -> list[Part]:
        stack, pinned = build.stack, self.pinned
        # Whatever names the MPI is built again with it.
        has_mpi = "mpi" in build.wiring or any("mpi4py" in each for each in self.tools)
        first, words = pip_command(stack, mpi=has_mpi)
        # Its stage lacks the packages that it is not built against, and so their constraints.
        roles = (role for name in build.wiring for role in stack.catalog.roles_of(name))
        if pip.HELD in words and "python-package" not in roles:
            first = [*first, f"mkdir -p {dirname(pip.HELD)} && touch {pip.HELD}"]
        found: list[Part] = [*pinned.before] if pinned else []
        if self.tools and not pinned:
            found.append(Run([*first, with_words(shell.join(words), self.tools), CLEAN_UP]))
        shared, last = (pinned.shared, pinned.last) if pinned else (Run([]), Run([]))
        compiling = last.commands or [with_words(shell.join(pip.for_wheel(words)), self.arguments)]
        commands = [*first, *shared.commands, *self.sources.commands, *compiling, *self.after_build]
        needs = [*self.needs, *(pinned.needs if pinned else ())]
        files = (*shared.files, *self.sources.files, *last.files)
        found.append(BuildWheel([*commands, CLEAN_UP], files, needs))
        first, words = pip_command(stack)
        commands = [*first, pip.install_wheel(self.project)]
        if self.dependencies is not None:
            wanted = with_words(shell.join(words), self.dependencies)
            commands.append(wanted if self.project else f"{wanted} {pip.BUILT_WHEEL}")
        return [*found, InstallWheel([*commands, *self.after_install, CLEAN_UP])]
