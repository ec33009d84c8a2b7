"""The output formats."""

from typing import Literal

from stackc.diagnostics import InputError, error

Format = Literal["docker", "singularity", "enroot"]
FORMATS: tuple[Format, ...] = ("docker", "singularity", "enroot")


def format_named(name: str) -> Format:
    for known in FORMATS:
        if name == known or (name, known) == ("apptainer", "singularity"):
            return known
    fix = "choose docker, singularity, apptainer or enroot"
    raise InputError([error("usage", f"there is no format `{name}`", help=fix)])


def file_name(format: Format, stack_name: str) -> str:
    names = {"docker": "Dockerfile", "enroot": "enroot-import.sh"}
    return names.get(format, f"{stack_name}.def")
