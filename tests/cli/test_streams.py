"""Terminals, pipes, full disks and Ctrl-C."""

import os
import pty
import signal
import subprocess
from contextlib import suppress
from pathlib import Path

import click
import pytest

from stackc.cli import COMMANDS, commands, main
from tests.support.processes import STACKC

SPEC = "stackc: 1\nname: {}\nbase: ubuntu:22.04\n"


def on_a_terminal(*arguments, **env):
    screen, terminal = pty.openpty()
    env = {name: value for name, value in os.environ.items() if name != "NO_COLOR"} | env
    shown = b""
    with subprocess.Popen([*STACKC, *arguments], stdout=terminal, stderr=terminal, env=env):
        os.close(terminal)
        with suppress(OSError):  # How a terminal says that the other side is gone.
            while chunk := os.read(screen, 65536):
                shown += chunk
    os.close(screen)
    return shown.decode()


def test_colour_only_on_a_terminal_that_wants_it(write):
    write("spec.yaml", SPEC.format("a b"))
    assert "\x1b[31m" in on_a_terminal("check", "spec.yaml")
    piped = subprocess.run([*STACKC, "check", "spec.yaml"], capture_output=True, text=True).stderr
    for plain in (piped, on_a_terminal("check", "spec.yaml", NO_COLOR="1")):
        assert "error[invalid-value]" in plain
        assert "\x1b" not in plain


def test_many_specs_are_counted_on_a_terminal_alone(stackc, write):
    for number in range(60):
        write(f"specs/{number}.yaml", SPEC.format(f"s{number}"))
    assert "Compiling 60 of 60" in on_a_terminal("compile", "specs", "-o", "out")
    assert "Compiling" not in stackc("compile", "specs", "-o", "out").err


@pytest.mark.parametrize("call", [["compile", "spec.yaml"], ["check", "gone.yaml"], ["--help"]])
def test_a_closed_pipe(write, call):
    write("spec.yaml", SPEC.format("a"))
    reader, writer = os.pipe()
    os.close(reader)
    done = subprocess.run([*STACKC, *call], stdout=writer, stderr=subprocess.PIPE, text=True)
    both = subprocess.run([*STACKC, *call], stdout=writer, stderr=writer)
    os.close(writer)
    assert "Traceback" not in done.stderr
    assert "Exception" not in done.stderr
    assert both.returncode == (1 if "--help" in call else 141)  # click answers --help itself.


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="there is no /dev/full")
def test_a_full_disk_under_standard_output(write):
    with Path("/dev/full").open("w") as full:
        call = [*STACKC, "compile", write("spec.yaml", SPEC.format("a"))]
        done = subprocess.run(call, stdout=full, stderr=subprocess.PIPE, text=True)
    assert (done.returncode, done.stderr) == (2, "Error: No space left on device\n")


def test_ctrl_c(tmp_path):
    os.mkfifo(tmp_path / "spec.yaml")
    with subprocess.Popen(
        [*STACKC, "compile", tmp_path / "spec.yaml"],
        stderr=subprocess.PIPE,
    ) as process:
        with (tmp_path / "spec.yaml").open("w"):  # Returns once stackc has opened it.
            process.send_signal(signal.SIGINT)
        assert (process.stderr.read(), process.wait()) == (b"Interrupted.\n", 130)


def all_commands(command=main, path=()):
    yield path
    if isinstance(command, click.Group):
        context = click.Context(command)
        for name in command.list_commands(context):
            yield from all_commands(command.get_command(context, name), (*path, name))


@pytest.mark.parametrize("path", list(all_commands()), ids=" ".join)
def test_every_help_has_an_example(stackc, path):
    assert " ".join(["stackc", *path]) in stackc(*path, "--help").out.partition("Example")[2]


def test_the_first_help_lists_every_command_and_a_typo_gets_a_guess(stackc):
    modules = {path.stem for path in Path(commands.__file__).parent.glob("[a-z]*.py")}
    assert {name for group in COMMANDS.values() for name in group} == modules
    assert "Did you mean 'check'?" in stackc("chek").err


def test_the_first_help_ties_jobs_to_no_single_kind(stackc):
    line = next(line for line in stackc("--help").out.splitlines() if line.startswith("  job "))
    assert "Kubernetes manifest" in line


@pytest.mark.parametrize(
    ("call", "unwanted"),
    [(["--help"], {"yaml", "hpccm"}), (["compile", "spec.yaml"], {"tree_sitter"})],
)
def test_a_run_loads_only_what_it_needs(write, call, unwanted):
    write("spec.yaml", SPEC.format("a") + "components: {ucx: auto}\njob: {nodes: 2}\n")
    env = os.environ | {"PYTHONPROFILEIMPORTTIME": "1"}
    done = subprocess.run([*STACKC, *call], capture_output=True, text=True, env=env, check=True)
    loaded = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "click" in loaded
    assert not loaded & unwanted
