"""Writing YAML for people to read."""

import re
from typing import Any

import yaml

from stackc.model.node import Node

_TEXT = "tag:yaml.org,2002:str"
_NUMBER = re.compile(r"[-+]?[0-9]+(\.[0-9]+)?")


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
    return yaml.dump(data, Dumper=_Dumper, sort_keys=False, width=2**20, allow_unicode=True)
