"""Reading the site file."""

from pathlib import Path

from stackc import catalog
from stackc.diagnostics import InputError, Location, closest, error
from stackc.load import values
from stackc.load.schema import document_schema
from stackc.load.validate import validate
from stackc.load.yaml_nodes import read_yaml
from stackc.model.site import Site


def load_site(path: Path, named_at: Location | None = None) -> Site:
    problems: values.Problems = []
    document = validate(read_yaml(path, named_at), document_schema("site"), problems)
    values.refuse_credentials(document, problems)
    for subject, rows in document["catalog"].entries.items():
        if subject not in catalog.subject_names():
            guess = closest(subject, catalog.subject_names())
            fix = f"did you mean `{guess}`?" if guess else "see `stackc versions`"
            message = f"the catalog has no subject `{subject}`"
            problems.append(error("unknown-key", message, rows.key_location, help=fix))
    if problems:
        raise InputError(problems)
    return Site(catalog_rows=document["catalog"].as_text() or {})
