"""A page for each diagnostic code."""

from functools import cache
from pathlib import Path

from stackc.diagnostics import closest

PAGES = Path(__file__).with_name("pages")


@cache
def codes() -> tuple[str, ...]:
    return tuple(sorted(path.stem for path in PAGES.glob("*.md")))


def page(code: str) -> str:
    return (PAGES / f"{code}.md").read_text(encoding="utf-8")


def headline(code: str) -> str:
    return page(code).partition("\n")[0].removeprefix("# ")


def suggestion(unknown: str) -> str:
    guess = closest(unknown, [code.replace("-", "_") for code in codes()])
    listing = "`stackc explain` lists the codes"
    return f"did you mean `{guess.replace('_', '-')}`? {listing}" if guess else listing
