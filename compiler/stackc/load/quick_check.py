"""Passing a valid document without jsonschema, whose import takes a quarter of a whole run.

It only ever says yes or "ask jsonschema", so a keyword that it lacks costs time and nothing else.
"""

from collections.abc import Callable
from typing import Any

from stackc.load.schema import Schema, matches

_TYPE_NAMES = {
    str: ("string",), int: ("integer", "number"), float: ("number",), bool: ("boolean",),
    dict: ("object",), list: ("array",), type(None): ("null",),
}  # fmt: skip
_ANNOTATIONS = frozenset({"$schema", "title", "description", "errorHelp"})
_NUMBER = (int, float)


def surely_fits(value: Any, schema: Schema | bool) -> bool:
    if isinstance(schema, bool):
        return schema
    for keyword, rule in schema.items():
        if keyword in _ANNOTATIONS:
            continue
        if keyword not in _KEYWORDS:
            return False
        applies_to, holds = _KEYWORDS[keyword]
        if isinstance(value, applies_to) and not holds(value, rule, schema):
            return False
    return True


def _has_type(value: Any, rule: str | list[str], _: Schema) -> bool:
    names = [rule] if isinstance(rule, str) else rule
    return any(name in names for name in _TYPE_NAMES[type(value)])


def _is_one_of(value: Any, rule: list[Any], _: Schema) -> bool:
    return any(type(choice) is type(value) and choice == value for choice in rule)


def _known_keys_fit(value: dict[str, Any], rule: Schema, _: Schema) -> bool:
    return all(surely_fits(item, rule[key]) for key, item in value.items() if key in rule)


def _other_keys_fit(value: dict[str, Any], rule: Schema | bool, schema: Schema) -> bool:
    known = schema.get("properties", ())
    return all(surely_fits(item, rule) for key, item in value.items() if key not in known)


def _each_fits(value: Any, rule: Schema, _: Schema) -> bool:
    return all(surely_fits(item, rule) for item in value)


_KEYWORDS: dict[str, tuple[type | tuple[type, ...], Callable[[Any, Any, Schema], bool]]] = {
    "type": (object, _has_type),
    "enum": (object, _is_one_of),
    "const": (object, lambda value, rule, schema: _is_one_of(value, [rule], schema)),
    "pattern": (str, lambda value, rule, _: matches(rule, value)),
    "minLength": (str, lambda value, rule, _: len(value) >= rule),
    "minimum": (_NUMBER, lambda value, rule, _: value >= rule),
    "maximum": (_NUMBER, lambda value, rule, _: value <= rule),
    "items": (list, _each_fits),
    "minItems": (list, lambda value, rule, _: len(value) >= rule),
    "maxItems": (list, lambda value, rule, _: len(value) <= rule),
    "properties": (dict, _known_keys_fit),
    "additionalProperties": (dict, _other_keys_fit),
    "propertyNames": (dict, _each_fits),
    "required": (dict, lambda value, rule, _: all(key in value for key in rule)),
    "minProperties": (dict, lambda value, rule, _: len(value) >= rule),
    "maxProperties": (dict, lambda value, rule, _: len(value) <= rule),
}
