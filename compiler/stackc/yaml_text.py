"""Writing YAML for people to read."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import Any

import yaml

from stackc.model.node import Node

_TEXT = "tag:yaml.org,2002:str"
_NUMBER = re.compile(r"[-+]?[0-9]+(\.[0-9]+)?")
# Text that no YAML reader takes for anything else.
_WORD = re.compile(r"(?!(?:yes|no|on|off|true|false|null)$)[a-z][\w.:/+-]*\w", re.A | re.I)


class _Dumper(yaml.SafeDumper):
    def increase_indent(self, flow: bool = False, indentless: bool = False) -> None:
        super().increase_indent(flow, False)

    def ignore_aliases(self, data: Any) -> bool:
        return True


def _text(dumper: _Dumper, text: str) -> yaml.Node:
    # PyYAML would leave 09 bare, which stackc's reader takes for a number.
    style = "|" if "\n" in text else "'" if _NUMBER.fullmatch(text) else None
    return dumper.represent_scalar(_TEXT, text, style)


def _node(dumper: _Dumper, node: Node) -> yaml.Node:
    """A scalar comes out as it was typed: 24.10 and `true` stay bare."""
    if not node.text or node.quoted or "\n" in node.text:
        return dumper.represent_data(node.value)
    tag = dumper.resolve(yaml.ScalarNode, node.text, (True, False))  # type: ignore[no-untyped-call]
    return dumper.represent_scalar(tag if node.text not in ("~", "null") else _TEXT, node.text)


_Dumper.add_representer(str, _text)
_Dumper.add_representer(Node, _node)


def dump(data: Any) -> str:
    """`data` may hold `Node`s. Keys keep their order, and no line is folded."""
    return yaml.dump(data, Dumper=_Dumper, sort_keys=False, width=2**30, allow_unicode=True)


def dump_plain(data: dict[str, Any]) -> str:
    """As `dump`, for plain data, with a scalar to a line. Ten times faster: each image has one."""
    return "".join(f"{line}\n" for line in _lines(data))


def _lines(data: dict[str, Any] | list[Any]) -> Iterator[str]:
    is_list = isinstance(data, list)
    for key, value in enumerate(data) if isinstance(data, list) else data.items():
        head = "-" if is_list else f"{_scalar(key)}:"
        if not isinstance(value, dict | list):
            yield f"{head} {_scalar(value)}"
        elif not value:
            yield f"{head} {value}"
        else:
            lines = _lines(value)
            yield f"- {next(lines)}" if is_list else head
            yield from (f"  {line}" for line in lines)


@lru_cache(maxsize=4096, typed=True)
def _scalar(value: Any) -> str:
    if isinstance(value, str):
        if _WORD.fullmatch(value):
            return value
        if not value.isprintable():
            return yaml.safe_dump(value, default_style='"', width=2**30).rstrip()
    return dump([value]).removeprefix("- ").removesuffix("\n")
