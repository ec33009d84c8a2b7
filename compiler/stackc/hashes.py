"""Short hashes that name things."""


def short_hash(text: str, length: int = 12) -> str:
    import hashlib  # It loads OpenSSL, and most runs never get here.

    return hashlib.sha256(text.encode(errors="surrogateescape")).hexdigest()[:length]
