"""The options in another program's command line, read as Python's argparse reads them."""

from collections.abc import Sequence


class CommandLine:
    """`known` has a text for each option of interest, with all its names: `--size -s`."""

    def __init__(self, words: Sequence[str], known: Sequence[str]) -> None:
        names = {name: each.split()[0] for each in known for name in each.split()}
        self._values: dict[str, str] = {}
        for word, following in zip(words, [*words[1:], ""], strict=False):
            typed, equals, value = word.partition("=")
            if option := _option(typed.replace("_", "-"), names):
                self._values[option] = value if equals else following

    def __contains__(self, option: str) -> bool:
        return option in self._values

    def get(self, option: str, default: str = "") -> str:
        """Return its last value. Of a switch, that is the next word."""
        return self._values.get(option, default)

    def number(self, option: str, default: int | None = None) -> int | None:
        """Return None if its value is no whole number."""
        text = self._values.get(option)
        if text is None:
            return default
        return int(text) if text.isascii() and text.isdigit() and len(text) < 10 else None


def _option(typed: str, names: dict[str, str]) -> str | None:
    """A long option may be cut short, as long as it stays the only one."""
    if typed in names or not typed.startswith("--") or typed == "--":
        return names.get(typed)
    fitting = {option for name, option in names.items() if name.startswith(typed)}
    return fitting.pop() if len(fitting) == 1 else None
