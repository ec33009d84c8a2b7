"""Writing YAML for people to read. All that stackc writes goes through `dump` or `inline`."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import yaml

from stackc.model.node import Node

_TEXT = "tag:yaml.org,2002:str"
# PyYAML would leave these bare, and stackc's reader or kubectl take them for a number or a boolean.
_MISREAD = re.compile(r"[yYnN]|[-+]?(0[box][0-9a-f_]+|[0-9_]*\.?[0-9_]+\.?(e[-+]?[0-9]+)?)", re.I)


@dataclass(frozen=True)
class Flow:
    """A mapping of scalars and of such mappings, which `dump` writes on one line."""

    entries: Mapping[str, Any]


class _Dumper(yaml.SafeDumper):
    def increase_indent(self, flow: bool = False, indentless: bool = False) -> None:
        """Indent a list under its key."""
        super().increase_indent(flow, False)

    def ignore_aliases(self, data: Any) -> bool:
        return True

    def check_simple_key(self) -> bool:
        """Write an empty key as `'':`. `{lock}` is the hash of a text that has one."""
        return getattr(self.event, "value", None) == "" or super().check_simple_key()

    def represent_text(self, text: str) -> yaml.ScalarNode:
        style = "|" if "\n" in text else "'" if _MISREAD.fullmatch(text) else None
        is_plain_text = text.replace("\n", "").isprintable()
        return self.represent_scalar(_TEXT, text, style if is_plain_text else '"')

    def represent_typed(self, node: Node) -> yaml.Node:
        """Write a scalar as it was typed: 24.10 and `true` stay bare."""
        if node.quoted or not node.text or not node.text.isprintable():
            return self.represent_data(node.value)
        tag = self.resolve(yaml.ScalarNode, node.text, (True, False))
        return self.represent_scalar(tag if node.text not in ("~", "null") else _TEXT, node.text)

    def represent_flow(self, flow: Flow) -> yaml.MappingNode:
        """Take double quotes, which a shell's single quotes can hold as they are."""

        def part(value: Any) -> yaml.Node:
            if isinstance(value, str) and not re.fullmatch(r"[\w.+-]+", value):
                return self.represent_scalar(_TEXT, value, '"')
            return self.represent_data(Flow(value) if isinstance(value, dict) else value)

        pairs = [(part(key), part(value)) for key, value in flow.entries.items()]
        return yaml.MappingNode("tag:yaml.org,2002:map", pairs, flow_style=True)


_Dumper.add_representer(str, _Dumper.represent_text)
_Dumper.add_representer(Node, _Dumper.represent_typed)
_Dumper.add_representer(Flow, _Dumper.represent_flow)


def dump(data: Mapping[Any, Any] | list[Any]) -> str:
    """Write a block, which may hold `Node`s. Keys keep their order, and no line is folded."""
    return _text(data) + "\n" if data else ""


def inline(value: Any) -> str:
    """Write a scalar, or a tuple of them, on one line."""
    if isinstance(value, tuple):
        return _text(list(value), default_flow_style=True)
    if isinstance(value, str) and "\n" in value:
        return _text(value, yaml.SafeDumper, default_style='"')
    return _text([value]).removeprefix("- ")


def _text(data: Any, dumper: type[yaml.SafeDumper] = _Dumper, **style: Any) -> str:
    text: str = yaml.dump(
        data, None, dumper, width=2**30, allow_unicode=True, sort_keys=False, **style
    )
    return text.removesuffix("\n...\n" if text.endswith("\n...\n") else "\n")
