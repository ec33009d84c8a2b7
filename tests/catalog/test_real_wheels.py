"""The built-in rows are what the program reads from the real wheels."""

import pytest

from stackc.actions.catalog_wheels import row_of
from stackc.catalog import BUILT_IN
from stackc.model.site import Site
from stackc.system.net.download import Progress


def comparable(row):
    return {**row, "wheels": sorted(map(str, row.get("wheels", ())))}


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "version"),
    [
        ("torch", "2.13.0"),
        ("nccl", "2.32.7"),
        ("nvshmem", "3.9.1"),
        ("vllm", "0.21.0"),
        ("sglang", "0.5.12"),
        ("nixl", "1.4.1"),
    ],
)
def test_a_row_is_read_again(name, version):
    source = BUILT_IN.package(name).from_wheels
    read = row_of(source, version, Site(), Progress(print, lambda *_: None))
    assert comparable(read) == comparable(BUILT_IN.release(source.subject, version))
