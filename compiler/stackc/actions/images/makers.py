"""Choosing the engines, and the maker of each format."""

import shutil

from stackc.actions.images import record as records
from stackc.actions.images.file_makers import Converter, SifMaker
from stackc.actions.images.maker import Maker, Say
from stackc.actions.images.oci_maker import OciMaker
from stackc.actions.images.wanted import Batch
from stackc.formats import Format
from stackc.system.engines import OCI_BUILDERS, OCI_RUNNERS, SIF_ENGINES, find_engine


def makers_for(batch: Batch, say: Say) -> dict[Format, Maker]:
    """Raises `InputError`."""
    order = batch.order
    formats, asked = order.formats, order.engine
    if "enroot" in formats:
        find_engine(["enroot"], None, "import an enroot image")
    converter = ""
    if "singularity" in formats:
        own = asked if asked in SIF_ENGINES or asked == "enroot" else None
        converter = find_engine(SIF_ENGINES, own, "build a def file")
    if [*formats] == ["singularity"] and asked not in OCI_BUILDERS and not order.cache:
        # A podman that is merely installed often cannot build on a cluster.
        asked = None if asked or order.options else _holder_of(batch)
        if not asked:
            return {"singularity": SifMaker(batch, converter, say)}
    if "enroot" in formats:
        engine = find_engine(OCI_RUNNERS, None if asked == "enroot" else asked, "build for enroot")
    else:
        is_converter = converter and asked in SIF_ENGINES and not order.cache
        engine = find_engine(OCI_BUILDERS, None if is_converter else asked, "build a Dockerfile")
    images = OciMaker(batch, engine, say)
    engines: dict[Format, str] = {"singularity": converter, "enroot": "enroot"}
    files = {
        each: Converter(images, each, engines[each], say) for each in formats if each in engines
    }
    return {"docker": images, **files}


def _holder_of(batch: Batch) -> str | None:
    """Return an OCI engine with which stackc has built one of these images, or a base of one."""
    names = dict.fromkeys(str(s.image) for each in batch.named.values() for s in each.stack.chain)
    for engine in filter(shutil.which, OCI_BUILDERS):
        if any((built := records.in_engine(engine, name)) and built.record for name in names):
            return engine
    return None
