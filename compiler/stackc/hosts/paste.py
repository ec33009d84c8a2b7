"""Undoing what terminals, tickets and editors do to a tool's output."""

import re
import unicodedata

from stackc.load.text import decode

_ESCAPES = re.compile(r"\x1b(?:\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b\n]*(?:\x07|\x1b\\)?|\([0-9A-Z])")
_LOOKALIKES = {
    "": "\ufeff\u200b\u200e\u200f",
    '"': "\u201c\u201d",
    "'": "\u2018\u2019",
    "-": "\u2010\u2011\u2013\u2212",
    "|": "\u2502",
    "\n": "\u2028\u2029",
}


def as_text(data: bytes) -> str | None:
    """None if the data is not text. A stray byte does not spoil the rest."""
    text = decode(data)
    if text is None and b"\0" not in data:
        text = data.decode("cp1252", "replace").replace("\r\n", "\n").replace("\r", "\n")
    return text


def without_escapes(text: str) -> str:
    return _ESCAPES.sub("", text) if "\x1b" in text else text


def plain(text: str) -> str:
    text = without_escapes(text)
    if not text.isascii():
        text = unicodedata.normalize("NFKC", text)
        for wanted, lookalikes in _LOOKALIKES.items():
            for character in lookalikes:
                text = text.replace(character, wanted)
    return text


def trimmed(line: str) -> str:
    """Without indentation, and the marks of a quote, of code or of a comment."""
    return line.lstrip(" \t>`#").rstrip(" \t`")
