"""The instructions of the steps that download, patch, make or remove files."""

import posixpath

from stackc import shell, versions
from stackc.model.component import Download
from stackc.model.plan import Shell
from stackc.model.stack import Stack
from stackc.model.steps import AddFile, FileAction, MakeFolder, Patch, Remove, Symlink
from stackc.sdk.build import source_of
from stackc_recipes._download import ARCHIVE_TOOLS, CLEAN_UP, DOWNLOAD_TOOLS
from stackc_recipes._parts import WORK_DIR, Packages, input_path
from stackc_recipes._pip import ensure_pip
from stackc_recipes._system import APT_GET, uses_apt, with_words

OPEN_TO_PIP = "export PIP_BREAK_SYSTEM_PACKAGES=1"
_UNPACKED = f"{WORK_DIR}/unpacked"
_BEFORE_PATCH = f"{WORK_DIR}/before/"
# It does not import the module, which may need a GPU.
_FIND_MODULE = (
    "import importlib.util, os, sys; spec = importlib.util.find_spec(sys.argv[1]); "
    'spec or sys.exit("Python has no module " + sys.argv[1]); '
    "print(os.path.dirname([*(spec.submodule_search_locations or [spec.origin])][0]))"
)


def file_instructions(step: FileAction, stack: Stack) -> tuple[Packages, Shell]:
    """Return the tools that it takes, and the commands."""
    match step:
        case AddFile():
            return _add_file(step)
        case Patch():
            return _apply_patch(step)
        case MakeFolder():
            path = shell.quote(step.path)
            commands = ["umask 022", f"mkdir -p {path}"]
            commands += [f"chown {step.owner} {path}"] * bool(step.owner)
            commands += [f"chmod {step.mode} {path}"] * bool(step.mode)
        case Symlink():
            commands = ["umask 022", f"mkdir -p {shell.quote(posixpath.dirname(step.path))}"]
            commands.append(f"ln -sfT -- {shell.join([step.target, step.path])}")
        case Remove():
            commands = _removal(step, stack)
    return Packages(), Shell(tuple(commands) or (":",))


def base_pip(stack: Stack) -> str:
    """Return a command that adds pip to a base that lacks it, as uv's and bare ones do."""
    version = stack.base.provides.get("python")
    return ensure_pip(version and versions.series(version))


def _removal(step: Remove, stack: Stack) -> list[str]:
    commands = []
    if step.projects:
        uninstall = with_words("python3 -m pip uninstall -y", step.projects)
        removal = f"{base_pip(stack)} && \\\n    {uninstall}"
        commands += [OPEN_TO_PIP, f"if command -v python3; then \\\n    {removal}; fi"]
        # In a virtual environment, pip passes over one that lies outside, without an error.
        left = with_words("python3 -m pip show", step.projects) + " 2>/dev/null"
        complaint = "echo 'pip cannot remove these. If apt or dnf has them, use packages.' >&2"
        shown = f"{left} | grep -E '^(Name|Location):'"
        commands.append(f"if {shown}; then \\\n    {complaint}; exit 1; fi")
    if step.packages and uses_apt():
        # apt would refuse a name that it has no index for.
        commands.append(f"old=$({with_words('stackc_installed', step.packages)})")
        commands.append(f"{APT_GET} purge -y --allow-change-held-packages $old")
    elif step.packages:
        commands.append(with_words("yum remove -y", step.packages))
    return commands + [f"rm -rf {shell.join(step.paths)}"] * bool(step.paths)


def _add_file(step: AddFile) -> tuple[Packages, Shell]:
    tools, commands, path = _fetch(step.source)
    to = shell.quote(step.destination)
    if not step.unpack:
        commands.append(f"mkdir -p {shell.quote(posixpath.dirname(step.destination))}")
        commands.append(f"install -T -m {step.mode or '0644'} {path} {to}")
        return tools, _shell(commands, step.source)
    tools += ARCHIVE_TOOLS
    commands.append(f"mkdir -p {_UNPACKED} {to} && cd {_UNPACKED}")
    if step.unpack == "zip":
        tools += Packages.named("unzip")
        commands.append(f"unzip -q {path}")
    else:
        tools += Packages.named(*["zstd"] * step.is_zstd)
        commands.append(f"tar -xf {path} --no-same-owner --no-same-permissions")
    complaint = "echo 'strip needs a single folder here, but the archive has:' * >&2"
    descend = f'{{ set -- * && [ $# = 1 ] && cd "./$1" || {{ {complaint}; exit 1; }}; }}'
    commands += [descend] * step.strip
    commands += [f"chmod -R {step.mode} . && chmod -R a+X ."] * bool(step.mode)
    # The folders that are there keep their modes, and a link to a folder, such as /lib, stays one.
    merge = f"tar -xf - -C {to} --no-overwrite-dir --keep-directory-symlink"
    commands.append(f"tar -cf - . | \\\n    {merge}")
    return tools, _shell(commands, step.source)


def _apply_patch(step: Patch) -> tuple[Packages, Shell]:
    tools, commands, path = _fetch(step.source)
    if step.module:
        find = f"python3 -c {shell.quote(_FIND_MODULE)} \\\n    {step.module}"
        commands += ["cd /", f"folder=$({find})", 'cd "$folder"']
    else:
        commands.append(f"cd {shell.quote(step.folder)}")
    # Without fuzz, a patch for another release fails, where it might land in the wrong place.
    flags = f"-p{step.strip} --batch --forward --fuzz=0 --backup --prefix={_BEFORE_PATCH}"
    # Python would keep its compiled copy of a file that has the same size and second as before.
    stale = 'rm -f "${file%/*}/__pycache__/$(basename "$file" .py)".*.pyc'
    commands += [
        f"mkdir -p {_BEFORE_PATCH}",
        f"patch {flags} -i {path}",
        f"find {_BEFORE_PATCH} -name '*.py' -printf './%P\\n' | \\\n"
        f"    while read -r file; do {stale}; done",
    ]
    return tools + Packages(["patch"], ["findutils", "patch"]), _shell(commands, step.source)


def _fetch(download: Download) -> tuple[Packages, list[str], str]:
    """Return the tools and the commands that get and check a file, and its quoted path."""
    commands, path = source_of(download).fetch("", "download")
    return DOWNLOAD_TOOLS if download.url else Packages(), ["umask 022", *commands], path


def _shell(commands: list[str], download: Download) -> Shell:
    inputs = ((download.file, input_path(download.file)),) if download.file else ()
    return Shell((*commands, CLEAN_UP), inputs=inputs)
