"""Downloads that nothing vouches for."""

from collections.abc import Iterator

from stackc.diagnostics import Diagnostic, note, warning
from stackc.rules.case import Case, for_any_version


@for_any_version
def checksums(case: Case) -> Iterator[Diagnostic]:
    for fetch in case.image.fetches:
        url = fetch.download.url
        if not url or fetch.download.sha256:
            continue
        option = fetch.option
        fix = f"run `sha256sum` on a copy that you trust, and give `{fetch.owner}` that `{option}`"
        if option.endswith("key_sha256") and url.startswith("https://"):
            # Vendors replace their keys in place, so the catalog cannot pin them.
            message = f"the packages are checked with a key that only TLS vouches for: {url}"
            yield note("key-not-pinned", message, fetch.location, help=fix)
        else:
            message = f"no checksum is known for {url}, so the build will not check it"
            yield warning("checksum-missing", message, fetch.location, help=fix)


@for_any_version
def lock_hashes(case: Case) -> Iterator[Diagnostic]:
    if pins := case.image.unhashed_pip:
        others = f" and {len(pins) - 1} more" if pins[1:] else ""
        named = f"`{pins[0].project}`{others}"
        message = f"the lock lacks a hash for {named}, so the build cannot check what it gets"
        fix = "lock against an index that publishes hashes, or use `uv export -o pylock.toml`"
        yield warning("checksum-missing", message, pins[0].location, help=fix)


RULES = [checksums, lock_hashes]
