"""A virtual environment on the image's Python, which pip may change on every distribution."""

from stackc_recipes._from_source import TOOLCHAIN
from stackc_recipes._parts import Block, Carry, Packages, Part, Run, SearchPath, Variable


class python(Block):
    def __init__(self, *, prefix: str = "/opt/venv") -> None:
        interpreter = Packages(apt=["ca-certificates", "python3"], rpm=["python3"])
        headers = Packages(apt=["python3-dev", "python3-venv"], rpm=["python3-devel"])
        variables: list[Part] = [
            Variable("VIRTUAL_ENV", prefix),
            SearchPath("PATH", [f"{prefix}/bin"]),
        ]
        # The base's own Python packages stay visible.
        create = Run([f"python3 -m venv --system-site-packages {prefix}"])
        super().__init__(
            build=[TOOLCHAIN + interpreter + headers, create, *variables],
            runtime=[interpreter, Carry(prefix), *variables],
        )
