"""The instructions of `pip` and of a `pip` step."""

from stackc import shell
from stackc.model.plan import Instruction, Shell
from stackc.model.stack import Stack
from stackc.model.steps import Copy, Pip

# They stay in the image, where they record what was asked for.
_REQUIREMENTS_DIR = "/usr/local/share/stackc/requirements"


def pip_instructions(pip: Pip, stack: Stack) -> tuple[list[Instruction], Shell]:
    """What must be in place first, and the installation."""
    words = ["python3", "-m", "pip", "install", "--no-cache-dir"]
    if pip.index:
        words += ["--index-url", pip.index]
    for url in pip.extra_index:
        words += ["--extra-index-url", url]
    if pip.no_deps:
        words.append("--no-deps")
    if not pip.build_isolation:
        words.append("--no-build-isolation")
    if pip.files:
        words += ["-r", f"{_REQUIREMENTS_DIR}/{pip.files[0]}"]
    lines = [shell.join(words), *(shell.quote(wanted.text) for wanted in pip.packages)]
    copies: list[Instruction] = [Copy(file, f"{_REQUIREMENTS_DIR}/{file}") for file in pip.files]
    return copies, Shell((" \\\n    ".join(lines),))
