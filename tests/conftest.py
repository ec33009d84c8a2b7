import json
import signal
import textwrap
from dataclasses import dataclass

import pytest
from click.testing import CliRunner

from stackc.cli import main

pytest_plugins = [f"tests.support.{name}" for name in ("engines", "cuda", "web", "index")]


def pytest_addoption(parser):
    parser.addoption("--slow", action="store_true", help="also run the tests marked slow")


def pytest_configure():
    # A shell's background job ignores Ctrl-C, and so would the programs that tests interrupt.
    signal.signal(signal.SIGINT, signal.default_int_handler)


def pytest_collection_modifyitems(config, items):
    for item in items:
        if "slow" in item.keywords and not config.getoption("--slow"):
            item.add_marker(pytest.mark.skip(reason="takes many minutes: pass --slow"))


@dataclass
class Outcome:
    status: int
    out: str
    err: str

    @property
    def diagnostics(self):
        return json.loads(self.out)["diagnostics"]

    def codes(self, *severities):
        return [
            d["code"] for d in self.diagnostics if not severities or d["severity"] in severities
        ]


@pytest.fixture
def stackc():
    """Runs the command in this process. A traceback fails the test."""

    def run(*arguments, input=None):
        result = CliRunner().invoke(main, list(map(str, arguments)), input, catch_exceptions=False)
        return Outcome(result.exit_code, result.stdout, result.stderr)

    return run


@pytest.fixture(autouse=True)
def scratch_folder(tmp_path, monkeypatch):
    """Starts each test in its own folder, so that no relative path writes into the checkout."""
    monkeypatch.chdir(tmp_path)


@pytest.fixture(autouse=True)
def _empty_cache(tmp_path_factory, monkeypatch):
    monkeypatch.setenv("STACKC_CACHE", str(tmp_path_factory.mktemp("cache")))


@pytest.fixture
def write(tmp_path):
    """Writes a dedented file in the test's folder."""

    def write_file(name, text):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(textwrap.dedent(text).lstrip("\n"), encoding="utf-8")
        return path

    return write_file
