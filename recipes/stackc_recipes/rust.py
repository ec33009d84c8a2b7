"""Rust, from its standalone installer, which unlike rustup is one file with a checksum."""

from stackc_recipes._download import CLEAN_UP, Source
from stackc_recipes._from_source import TOOLCHAIN
from stackc_recipes._parts import WORK_DIR, Block, Housekeeping, Prefix


class rust(Block):
    """rustc links with the C compiler. Its own libraries stay off the loader's path."""

    def __init__(self, *, source: Source, prefix: str = "/usr/local/rust") -> None:
        folder = f"{WORK_DIR}/rust"
        commands = [
            *source.unpack("", folder),
            f"cd {folder} && ./install.sh --prefix={prefix} --without=rust-docs --disable-ldconfig",
            f"{prefix}/bin/cargo --version",
            CLEAN_UP,
        ]
        tools = TOOLCHAIN + source.tools
        super().__init__(
            [tools, Housekeeping(commands, source.files), Prefix(prefix, ["PATH"])], []
        )
