"""Giving each step the lock's date, so that the same lock gives the same files."""

import calendar
import re
from dataclasses import replace
from functools import cache
from pathlib import Path

from stackc import shell
from stackc.emit.plan.functions import writing
from stackc.model.plan import Instruction, Plan, ScriptFile, Section, Shell, Stage
from stackc.model.stack import Stack

VARIABLE = "SOURCE_DATE_EPOCH"
# A file, since an ENV would stay in the image, and after an ARG buildah 1.28 finds no layer in a
# registry. Nor could either tidy up.
_FILE = "/etc/stackc-date.sh"
LOAD = f". {_FILE}"
# A component's result serves locks of any date, so it has none of theirs. This is 1 January 1980,
# the earliest that a wheel can hold.
OF_COMPONENTS = 315532800
_TIDY = Path(__file__).with_name("tidy.sh")


def _date_of(stack: Stack) -> str | None:
    """A child takes its parent's: its own moves with each pin there, even in a quick rebuild."""
    return next(filter(None, (each.pins.date for each in stack.chain)), None)


def epoch_of(stack: Stack) -> int | None:
    """Return the date of a stack's build, in seconds since 1970, if its lock has one."""
    date = _date_of(stack)
    return calendar.timegm(tuple(map(int, re.findall(r"\d+", date)))) if date else None


def with_date(plan: Plan, stack: Stack) -> Plan:
    """Return the plan as it is if the lock has no date."""
    if (epoch := epoch_of(stack)) is None:
        return plan
    own = f"The lock's date, {_date_of(stack)}"
    components = tuple(
        replace(each, stage=_dated(each.stage, OF_COMPONENTS, "The date of all components"))
        for each in plan.components
    )
    build = plan.build and _dated(plan.build, epoch, own)
    return replace(plan, components=components, build=build, final=_dated(plan.final, epoch, own))


def _dated(stage: Stage, epoch: int, title: str) -> Stage:
    tidy = _tidy_script()
    text = f"export {VARIABLE}={epoch}\n. {tidy.path}\n"
    writes = writing(tidy), Shell(("umask 022", *shell.write_file(_FILE, text)))
    opening = Section(f"{title}. Each step gets it, and tidies up when it ends.", writes)
    return replace(stage, sections=(opening, *stage.with_each(_loading).sections), epoch=epoch)


@cache
def _tidy_script() -> ScriptFile:
    text = _TIDY.read_text(encoding="utf-8")
    return ScriptFile(_TIDY.name, f"/usr/local/share/stackc/{_TIDY.name}", text)


def _loading(item: Instruction) -> Instruction:
    if not isinstance(item, Shell) or item.writes or item.saves_environment:
        return item
    return replace(item, prelude=(LOAD, *item.prelude))
