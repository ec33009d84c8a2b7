import click


@click.command("schema")
@click.argument("kind", type=click.Choice(["spec", "host", "site"]), default="spec")
def command(kind: str) -> None:
    """Print the JSON Schema of specs, host profiles or site files.

    \b
    Example:
      stackc schema host > host.schema.json
    """
    import json

    from stackc.cli.report import print_result
    from stackc.load.schema import document_schema, spec_schema

    schema = spec_schema() if kind == "spec" else document_schema(kind)
    print_result(json.dumps(schema, indent=2) + "\n")
