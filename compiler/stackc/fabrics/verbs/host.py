import re
from collections.abc import Iterator

from stackc.fabrics.verbs import adapter_listings, ofed_info
from stackc.inspect.host.findings import IMPLIED, INSTALLED, Fact
from stackc.model.host import INBOX


def read(text: str) -> Iterator[Fact]:
    yield from ofed_info.read(text)
    yield from adapter_listings.read(text)


def read_module(module: str, version: str, rank: int) -> Iterator[Fact]:
    if module == "bnxt_re" and re.fullmatch(r"2\d\d(\.\d+){3}", version):
        yield Fact("bnxt_re", version, rank)
    if module not in ("mlx5_core", "mlx4_core"):
        return
    # The module's number is its OFED's, less a field. ofed_info knows better.
    if re.fullmatch(ofed_info.OFED, version):
        yield Fact("ofed", version, min(rank, INSTALLED))
    elif version in ("5.0-0", "4.0-0"):
        yield Fact("ofed", INBOX, IMPLIED)
