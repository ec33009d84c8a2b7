"""The instructions of `pip`, and of the steps that a spec's author wrote."""

import posixpath
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from stackc import shell
from stackc.emit.plan.file_steps import OPEN_TO_PIP, base_pip, file_instructions
from stackc.emit.plan.tuning import tuned, tuning
from stackc.hashes import short_hash
from stackc.model.component import with_role
from stackc.model.plan import Instruction, Shell
from stackc.model.stack import Stack
from stackc.model.steps import (
    Action,
    AddFile,
    AddRepository,
    Copy,
    Git,
    ImageCopy,
    MakeFolder,
    Patch,
    Pip,
    PipLock,
    Remove,
    Requirement,
    Script,
    Symlink,
    project_folder,
)
from stackc.model.value import Reference, Setting
from stackc.sdk.adapter import PartReader
from stackc.sdk.build import block_of, source_of
from stackc.sdk.pinned import pinned_install
from stackc.sdk.pip import PIP_WORDS, config_flags, pip_command
from stackc_recipes._download import CLEAN_UP, GIT, checkout
from stackc_recipes._parts import WORK_DIR, Packages, PackageSource, input_path
from stackc_recipes._pip import install_pylock, sync_project
from stackc_recipes._repository import from_repository

# For stackc's own commands that follow `env`, which may have left these folders out.
WITH_SBIN = Setting("PATH", (Reference("PATH"), ":/usr/sbin:/sbin"))
# They stay in the image, where they record what was asked for.
_REQUIREMENTS_DIR = "/usr/local/share/stackc/requirements"


def script_commands(script: str, stack: Stack) -> tuple[str, ...]:
    return (*_start_folder(stack), *shell.run_script(script))


def _start_folder(stack: Stack) -> list[str]:
    # Without this, Docker would start in the base's WORKDIR and Apptainer in /.
    return [] if stack.contents.workdir else ["cd /"]


def _folder_for(copy: Copy) -> list[Instruction]:
    """BuildKit may give a file's mode to the folders that it makes for it (moby/moby#49851)."""
    folder = shell.quote(posixpath.dirname(copy.destination) or ".")
    if not copy.mode or int(copy.mode, 8) & 0o555 == 0o555 or folder in ("/", "."):
        return []
    made = [f"mkdir -p {folder}", *([f"chown {copy.owner} {folder}"] if copy.owner else [])]
    return [Shell(("umask 022", f"{{ [ -d {folder} ] || {{ {' && '.join(made)}; }}; }}"))]


def action_instructions(
    action: Action, secrets: tuple[str, ...], stack: Stack, reader: PartReader
) -> list[Instruction]:
    before: list[Instruction] = []
    match action:
        case Copy() | ImageCopy():
            copy = action.copy if isinstance(action, ImageCopy) else action
            return [*_owner(copy.owner, stack, reader), *_folder_for(copy), action]
        case AddRepository():
            name = "stackc-" + short_hash(f"{action.url} {action.suite}", 8)
            source = PackageSource(action.url, action.packages, action.suite)
            *before, last = reader.read(from_repository(name, source, source_of(action.key)))
            assert isinstance(last, Shell)
            run = last
        case AddFile() | MakeFolder() | Patch() | Remove() | Symlink():
            tools, run = file_instructions(action, stack)
            before = _owner(action.owner, stack, reader) if isinstance(action, MakeFolder) else []
            before += reader.read([tools])
        case Script():
            run = Shell(script_commands(action.text, stack))
        case Git():
            where = action.url, action.ref, action.destination
            before = list(reader.read([GIT]))
            run = Shell(tuple(checkout(*where, action.submodules, shell.quote)))
        case Pip():
            before, run = _pip_instructions(action, stack)
            pins = own.pins.values() if (own := stack.pinned.get(action.requirements)) else ()
            has_git = (action.lock and action.lock.has_git) or any(not pin.file for pin in pins)
            before += reader.read([GIT] if has_git else [])
            run = replace(run, commands=(*_start_folder(stack), *run.commands))
    compiles = isinstance(action, Pip | Script)
    variables = build_variables(stack) if compiles else stack.contents.build_env
    runs = [(before, run)]
    if isinstance(action, Pip) and action.lock and action.lock.project:
        runs.append(_project_itself(action, stack))
    # `setup` comes before the stack's compilers.
    is_setup = any(step.action is action for step in stack.contents.setup)
    flags = tuning(stack) if compiles and not is_setup else []
    found: list[Instruction] = []
    for first, last in runs:
        last = replace(last, exports=(*variables, *last.exports), secrets=secrets)
        found += [*first, tuned(last, flags)]
    return found


def build_variables(stack: Stack) -> tuple[Setting, ...]:
    """Return `build_env`, after the variables that tell build systems the GPU architectures."""
    is_compiled = stack.platform and stack.base.toolkit and stack.gpu_archs
    archs = stack.platform.arch_variables(stack.gpu_archs) if stack.platform and is_compiled else {}
    own = {setting.name for setting in (*stack.inventory.env, *stack.contents.build_env)}
    defaults = (Setting(name, (value,)) for name, value in archs.items() if name not in own)
    return (*defaults, *stack.contents.build_env)


def _owner(owner: str | None, stack: Stack, reader: PartReader) -> list[Instruction]:
    """Create the image's user early, if a step gives it files."""
    contents, name = stack.contents, (owner or "").partition(":")[0]
    is_image_user = name in ((contents.user or "").partition(":")[0], contents.user_name)
    return ensure_user(stack, reader) if name and is_image_user else []


def ensure_user(stack: Stack, reader: PartReader) -> list[Instruction]:
    """Docker cannot start as a user or a group whose name the image lacks."""
    user, _, group = (stack.contents.user or "").partition(":")
    commands = []
    if group and not group.isdigit():
        commands.append(f"{{ getent group {group} || groupadd {group}; }}")
    if name := stack.contents.user_name:
        if group.isdigit():
            commands.append(f"{{ getent group {group} || groupadd -g {group} {name}; }}")
        add = f"useradd -m -u {user}{f' -g {group}' * bool(group)} {name}"
        commands.append(f'{{ [ "$(id -u {name} 2>/dev/null)" = {user} ] || {add}; }}')
    elif user and not user.isdigit() and user != "root":
        in_group = f" -g {group}" if commands else ""
        commands.append(f"{{ id {user} 2>/dev/null || useradd -m{in_group} {user}; }}")
    tools = reader.read([Packages(rpm=["shadow-utils"])]) if commands else ()
    return [*tools, Shell(tuple(commands), exports=(WITH_SBIN,))] if commands else []


def tools_left_behind(stack: Stack) -> list[Packages]:
    """Return the compiler and the headers of a parent's Python, if pip needs them again."""
    contents, catalog = stack.contents, stack.catalog
    runs_pip = contents.pip or any(isinstance(step.action, Pip) for step in contents.steps)
    runs_pip = runs_pip or any(with_role(stack.own_components, ["python-package"], catalog))
    return [
        part
        for under in (stack.chain[:-1] if runs_pip else ())
        if under.stages == 2
        for python in with_role(under.own_components, ["python-environment"], catalog)
        if python.installs
        for part in block_of(python, under).build_parts
        if isinstance(part, Packages)
    ]


def _pip_instructions(pip: Pip, stack: Stack) -> tuple[list[Instruction], Shell]:
    """What must be in place first, and the installation."""
    is_setup = any(step.action is pip for step in stack.contents.setup)
    # `setup` comes before the base's Python is opened to pip.
    first, words = (
        ([OPEN_TO_PIP, base_pip(stack)], [*PIP_WORDS]) if is_setup else pip_command(stack)
    )
    copies: list[Instruction] = [Copy(file, f"{_REQUIREMENTS_DIR}/{file}") for file in pip.files]
    options = [*config_flags(pip.config_settings)]
    options += [] if pip.build_isolation else ["--no-build-isolation"]
    if pip.lock:
        return copies, Shell((*first, *_from_own_lock(pip, options, stack)), exports=pip.env)
    if pinned := pinned_install(stack, pip.requirements, options):
        left = {each.location for each in stack.pinned[pip.requirements].call.open}
        paths = [each.text for each in pip.packages if each.location in left]
        commands = [*pinned.first.commands, CLEAN_UP]
        commands += [*first, _open_install(pip, paths, words, options)] if paths else []
        inputs = tuple((file, input_path(file)) for file in pinned.first.files)
        return copies, Shell(tuple(commands), exports=pip.env, inputs=inputs)
    options += ["-r", f"{_REQUIREMENTS_DIR}/{pip.files[0]}"] if pip.files else []
    install = _open_install(pip, [each.text for each in pip.packages], words, options)
    return copies, Shell((*first, install), exports=pip.env)


def _open_install(pip: Pip, wanted: Sequence[str], start: list[str], options: list[str]) -> str:
    words = [*start]
    if pip.index:
        words += ["--index-url", pip.index]
    for url in pip.extra_index:
        words += ["--extra-index-url", url]
    words += ["--no-deps"] * pip.no_deps + ["--ignore-installed"] * pip.ignore_installed
    words += [*(f"--find-links={link}" for link in pip.find_links), *options]
    return " \\\n    ".join([shell.join(words), *map(shell.quote, wanted)])


def _from_own_lock(pip: Pip, options: list[str], stack: Stack) -> list[str]:
    assert pip.lock
    without = [*pip.lock.without]
    if done := [name for each in stack.products for name in each.installed_from(pip, stack)]:
        # The components' builds have left packages that no hash was asked of, and uv would keep
        # each that has the locked version.
        options = [*options, "--reinstall"]
        without += dict.fromkeys([*done, *_built_by_components(pip, stack)])
    path = f"{_REQUIREMENTS_DIR}/{pip.files[0]}"
    if posixpath.basename(path) != "uv.lock":
        options = [*_choices(pip.lock), *options, *["--no-binary=mpi4py"] * stack.holds("mpi")]
        return install_pylock(path, options, without)
    options = ["--no-install-local", *options, *_sync_options(pip.lock, without, stack)]
    return sync_project(posixpath.dirname(path), options, pip.lock.uv_version)


def _choices(lock: PipLock) -> list[str]:
    return [*(f"--extra={name}" for name in lock.extras), *(f"--group={n}" for n in lock.groups)]


def _sync_options(lock: PipLock, without: Sequence[str], stack: Stack) -> list[str]:
    options = [*_choices(lock), *["--all-packages"] * lock.workspace]
    options += ["--no-binary-package=mpi4py"] * stack.holds("mpi")
    return options + [f"--no-install-package={name}" for name in without]


def _project_itself(pip: Pip, stack: Stack) -> tuple[list[Instruction], Shell]:
    """It comes after its dependencies, so that an edit to its code leaves those in the cache."""
    lock, source = pip.lock, project_folder(pip)
    assert lock
    options = [
        *config_flags(pip.config_settings),
        *["--no-build-isolation"] * (not pip.build_isolation),
    ]
    options += ["--only-install-local", *_choices(lock), *["--all-packages"] * lock.workspace]
    first = [*_start_folder(stack), *pip_command(stack)[0]]
    if lock.folder:
        commands = sync_project(lock.folder, options, lock.uv_version)
        return [Copy(source, f"{lock.folder}/")], Shell((*first, *commands), exports=pip.env)
    copy = f"{WORK_DIR}/project"  # A build writes beside the sources.
    first.append(f"mkdir -p {WORK_DIR} && cp -a {shell.quote(input_path(source))} {copy}")
    commands = sync_project(copy, [*options, "--no-editable"], lock.uv_version)
    return [], Shell((*first, *commands), pip.env, ((source, input_path(source)),))


def _built_by_components(pip: Pip, stack: Stack) -> Iterator[str]:
    """Yield the projects of a lock that a component has built for this stack."""
    for own in with_role(stack.components, ["python-package"], stack.catalog):
        name = re.escape(Requirement(own.name, own.location).project)
        pattern = stack.catalog.package(own.name).projects or name
        if own.installs:
            yield from (pin.project for pin in pip.listed if re.fullmatch(pattern, pin.project))
