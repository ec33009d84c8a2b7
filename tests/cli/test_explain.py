import re
from pathlib import Path

import pytest

from stackc import explain, rules


def codes_of_rules():
    folder = Path(rules.__file__).parent
    text = "".join(path.read_text() for path in folder.glob("*.py"))
    codes = set(re.findall(r'(?:error|warning|note|report|\))\(\s*"([a-z][a-z-]+)",', text))
    codes |= {f"{fact}-lockstep" for fact in ("efa", "nccl", "aws-ofi-nccl", "gdrcopy")}
    return codes


def test_each_code_of_a_rule_has_a_page():
    codes = codes_of_rules()
    assert len(codes) > 40
    assert codes - set(explain.codes()) == set()


def test_the_list_has_every_page_and_each_has_a_fix(stackc):
    listed = [line.split()[0] for line in stackc("explain").out.splitlines()]
    assert listed == list(explain.codes())
    assert [code for code in listed if "\n## Fix\n" not in explain.page(code)] == []


@pytest.mark.parametrize("typed", ["ofed-lockstep", "OFED_LOCKSTEP", "error[ofed-lockstep]:"])
def test_a_page(typed, stackc):
    assert stackc("explain", typed).out == explain.page("ofed-lockstep")


@pytest.mark.parametrize("typed", ["ofed-lockstop", "../__init__", ""])
def test_an_unknown_code(typed, stackc):
    result = stackc("explain", typed)
    assert (result.status, result.out) == (2, "")
    assert "`stackc explain` lists the codes" in result.err


def test_the_manual_lists_every_rule():
    manual = (Path(__file__).parents[2] / "docs/lockstep.md").read_text()
    listed = set(re.findall(r"`([a-z-]+)`", manual.split("## The rules")[1].split("Beside")[0]))
    assert listed <= set(explain.codes())
    assert codes_of_rules() - listed == {"fact-unknown", "waiver"}
