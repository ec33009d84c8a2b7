from typing import Any

import click


@click.command("schema")
@click.argument("kind", type=click.Choice(["spec", "host", "site", "lock"]), default="spec")
def command(kind: str) -> None:
    """Print the JSON Schema of specs, host profiles, site files or locks.

    \b
    Example:
      stackc schema host > host.schema.json
    """
    import json

    from stackc.cli.report import print_result
    from stackc.load.schema import document_schema, spec_schema

    schema = _for_editors(spec_schema()) if kind == "spec" else document_schema(kind)
    print_result(json.dumps(schema, indent=2) + "\n")


def _for_editors(schema: dict[str, Any]) -> dict[str, Any]:
    """An editor sees one file, before `extends` has added to it and `null` has removed from it."""
    loose: dict[str, Any] = _removable(schema)
    return loose | {
        "type": "object",
        "if": {"required": ["extends"]},
        "else": {"required": schema["required"], "properties": {"base": {"required": ["image"]}}},
    }


def _removable(schema: Any) -> Any:
    """Mappings merge by key, so any key may be absent or null. A list is replaced as a whole."""
    if not isinstance(schema, dict):
        return schema
    loose = {key: value for key, value in schema.items() if key != "required"}
    if "type" in schema:
        kinds = schema["type"]
        loose["type"] = [*([kinds] if isinstance(kinds, str) else kinds), "null"]
    if "enum" in schema:
        loose["enum"] = [*schema["enum"], None]
    if "properties" in schema:
        loose["properties"] = {key: _removable(s) for key, s in schema["properties"].items()}
    if "additionalProperties" in schema:
        loose["additionalProperties"] = _removable(schema["additionalProperties"])
    return loose
