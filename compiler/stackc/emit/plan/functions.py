"""Giving a stage the shell functions that its commands call."""

from dataclasses import replace
from functools import cache, partial
from pathlib import Path

from stackc import shell
from stackc.model.plan import Instruction, Plan, ScriptFile, Section, Shell, Stage
from stackc_recipes import _functions as functions
from stackc_recipes._system import DROP_INDEX, uses_apt

_CHECKS = Path(__file__).with_name("build-checks.sh")
_TUNE = Path(__file__).with_name("tune.sh")


def with_functions(stage: Stage) -> Stage:
    """Put each file just before its first use, so that no earlier layer depends on it."""
    for title, file in _libraries(uses_apt()).items():
        load = f". {file.path}"
        sections = list(stage.with_each(partial(_loading, file)).sections)
        first = next((n for n, each in enumerate(sections) if _loads(each, load)), None)
        if first is not None:
            sections.insert(first, Section(title, (writing(file),), sections[first].is_late))
        stage = replace(stage, sections=tuple(sections))
    return stage


@cache
def _libraries(apt: bool) -> dict[str, ScriptFile]:
    name, checks = f"functions-{'apt' if apt else 'rpm'}.sh", _CHECKS.read_text(encoding="utf-8")
    return {
        "Shell functions for the steps below": ScriptFile(
            name, functions.FILE, functions.definitions(apt=apt)
        ),
        "Shell functions that check the build": ScriptFile(
            _CHECKS.name, f"/usr/local/share/stackc/{_CHECKS.name}", checks
        ),
        "What gives the compilers their flags for the CPU": ScriptFile(
            _TUNE.name, f"/usr/local/share/stackc/{_TUNE.name}", _TUNE.read_text(encoding="utf-8")
        ),
    }


@cache
def writing(file: ScriptFile) -> Shell:
    return Shell(("umask 022", *shell.write_file(file.path, file.text, file.mode)), writes=file)


def keeping_index(stage: Stage) -> Stage:
    """Leave the package index for the next step, where no layer of the image would hold it."""

    def edited(item: Instruction) -> Instruction:
        if not isinstance(item, Shell) or DROP_INDEX not in item.commands:
            return item
        return replace(item, commands=tuple(c for c in item.commands if c != DROP_INDEX))

    return stage.with_each(edited)


def dropping_index_once(plan: Plan) -> Plan:
    """For a format without layers."""
    kept = keeping_index(plan.final)
    drop = Section("The package index", (Shell((DROP_INDEX,), prelude=(functions.LOAD,)),))
    final = replace(kept, sections=(*kept.sections, drop))
    return plan if kept == plan.final else replace(plan, final=final)


def _loading(file: ScriptFile, item: Instruction) -> Instruction:
    if not isinstance(item, Shell) or item.writes:
        return item
    is_called = functions.calls_any(file.text, (*item.prelude, *item.commands))
    return replace(item, prelude=(f". {file.path}", *item.prelude)) if is_called else item


def _loads(section: Section, load: str) -> bool:
    return any(isinstance(item, Shell) and load in item.prelude for item in section.instructions)
