import re

import pytest

from stackc import compile_spec
from tests.support.doc_tables import refreshed
from tests.support.paths import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def examples(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / page).read_text(), re.DOTALL)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_tables_are_current_and_links_lead_somewhere(page):
    text = page.read_text()
    assert text == refreshed(text), "run: python -m tests.support.doc_tables"
    for link in re.findall(r"\]\((?!http|#)([^)#]+)", text):
        assert (page.parent / link).exists(), link


@pytest.mark.parametrize(
    "example", examples("README.md", "yaml") + examples("docs/spec.md", "yaml")
)
def test_the_example_specs_compile(write, example):
    write("requirements.txt", "numpy\n")
    head = "" if "stackc: 1" in example else "stackc: 1\nname: t\nbase: ubuntu:24.04\n"
    assert "\nFROM " in compile_spec(write("spec.yaml", head + example)).text


def test_the_api_example_runs(monkeypatch, capsys):
    monkeypatch.chdir(ROOT)
    exec(examples("docs/python-api.md", "python")[0])
    assert "export NCCL_DEBUG=INFO" in capsys.readouterr().out
