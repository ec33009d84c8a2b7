"""The table of contents of a SIF.

Source: https://github.com/sylabs/sif/blob/1d6dc7ccb8/pkg/sif/sif.go
"""

import struct
from dataclasses import dataclass

# The table and the start of the def file come first, so a download can stop here.
START_BYTES = 2**20

_HEADER = struct.Struct("<32x10s22xq16xqq")  # magic, created, number of descriptors, their offset
_DESCRIPTOR = struct.Struct("<i?12xqq168xii376x")  # type, used, offset, size, file system, purpose
_DEF_FILE, _PARTITION, _SIGNATURE = 0x4001, 0x4004, 0x4005
_SQUASHFS, _PRIMARY = 1, 2


@dataclass(frozen=True)
class Sif:
    created: int
    size: int  # what the whole file must at least have
    system: int | None  # the offset of its root file system, if that is a plain squashfs
    definition: bytes  # the start of the def file that it was built from
    signatures: int


def is_sif(start: bytes) -> bool:
    return start[32:41] == b"SIF_MAGIC"


def read_sif(start: bytes) -> Sif | None:
    """Read the first `START_BYTES` of a file. Return None if they hold no SIF's whole table."""
    if not is_sif(start) or len(start) < _HEADER.size:
        return None
    _, created, count, first = _HEADER.unpack_from(start)
    if min(count, first) < 0 or first + count * _DESCRIPTOR.size > len(start):
        return None
    end, root, definition, signatures = 0, None, b"", 0
    for row in _DESCRIPTOR.iter_unpack(start[first : first + count * _DESCRIPTOR.size]):
        kind, is_used, offset, size, system, purpose = row
        if not is_used:
            continue
        end = max(end, offset + size)
        signatures += kind == _SIGNATURE
        if kind == _DEF_FILE:
            definition = start[offset : offset + size]
        elif root is None and (kind, system, purpose) == (_PARTITION, _SQUASHFS, _PRIMARY):
            root = offset
    return Sif(created, end, root, definition, signatures)
