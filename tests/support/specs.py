"""Specs from Python values."""

import json

from stackc import compile_spec


def write_spec(folder, **keys):
    path = folder / "spec.yaml"
    path.write_text(json.dumps({"stackc": 1, "name": "test", **keys}, ensure_ascii=False))
    return path


def recipe(spec, format="docker"):
    return compile_spec(spec, format).text
