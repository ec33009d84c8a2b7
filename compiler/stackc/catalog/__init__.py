"""Facts about releases, as data with sources. A file is read when it is first needed."""

import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from functools import cache, cached_property
from pathlib import Path
from typing import Any

import yaml

from stackc import products, versions

Row = Mapping[str, Any]
# Of a component that states no `order`: after the libraries, and before ssh and Python.
_DEFAULT_ORDER = 94
_HERE = Path(__file__).parent


def _parse(text: str | bytes) -> Any:
    return yaml.load(text, Loader=getattr(yaml, "CSafeLoader", yaml.SafeLoader))


@cache
def read_data(path: Path) -> Any:
    return _parse(path.read_bytes())


@cache
def _component_files() -> dict[str, Path]:
    folders = map(products.folder, products.of_kind("components"))
    return {folder.name: folder / "component.yaml" for folder in folders}


@cache
def _component(name: str) -> Row:
    path = _component_files().get(name)
    return read_data(path) if path else {}


@cache
def _roles_of(name: str) -> tuple[str, ...]:
    return (name, *_component(name).get("provides", ()))


@cache
def _subject_files() -> dict[str, Path]:
    others = [*(_HERE / "data").glob("*.yaml"), *products.files("data/*.yaml")]
    by_name = {path.stem: path for path in others if "." not in path.stem}
    return _component_files() | dict(sorted(by_name.items()))


def releases_file(name: str) -> Path:
    """Return the file of a subject's releases, which a program can write."""
    path = _subject_files()[name]
    return path.with_name("releases.yaml" if path.stem == "component" else f"{name}.releases.yaml")


@cache
def _built_in_rows(name: str) -> Sequence[Row]:
    path, apart = _subject_files()[name], releases_file(name)
    rows: Sequence[Row] = (
        read_data(apart) if apart.exists() else read_data(path).get("releases", ())
    )
    return rows


@cache
def _component_texts() -> dict[str, str]:
    return {name: path.read_text("utf-8") for name, path in _component_files().items()}


@cache
def _of_all_components(key: str) -> Mapping[str, Any]:
    """Read one key of every component. Parsing the whole files would slow each command."""
    block = re.compile(rf"^{key}:(.*\n(?: .*\n)*)", re.MULTILINE)
    found = ((name, block.search(text)) for name, text in _component_texts().items())
    return _parse("".join(f"{name}:{match[1]}" for name, match in found if match)) or {}


def _laid_over(own: Row, site: Row, has_one_os: bool) -> Row:
    """Merge a site's row, whose scalars are all text, and whose GPUs and builds add to ours."""
    row = {**own, **site}
    for key in site.keys() & {"avoid", "rdma", "end_of_life", "deleted", "doubt"}:
        row[key] = str(site[key]).lower() not in ("false", "no", "off") and site[key]
    if "os" in site:
        systems = [site["os"]] if isinstance(site["os"], str) else site["os"]
        row["os"] = "".join(systems[:1]) if has_one_os else systems
    for key in site.keys() & {"models", "workstation", "geforce", "built_with"}:
        row[key] = [*own.get(key, ()), *site[key]]
    return row


def is_same_ref(ref: str, known: str) -> bool:
    """Return whether a ref is the known one, or that commit in short."""
    is_commit = re.fullmatch(r"[0-9a-f]{7,}", ref) and re.fullmatch(r"[0-9a-f]{40}", known)
    return known.startswith(ref) if is_commit else bool(ref) and ref == known


class Catalog:
    """The only way to a fact: the built-in files, with a site's rows laid over them.

    `defined` are the components without a folder that a spec names: its own, and hpccm's blocks.
    """

    def __init__(
        self,
        site_rows: Mapping[str, Sequence[Row]] | None = None,
        defined: Mapping[str, Row] | None = None,
    ) -> None:
        self._site_rows = site_rows or {}
        self.defined = defined or {}
        self._releases: dict[str, list[Row]] = {}
        self._by_version: dict[str, dict[str, Row]] = {}

    def with_components(self, defined: Mapping[str, Row]) -> "Catalog":
        return Catalog(self._site_rows, {**self.defined, **defined}) if defined else self

    @property
    def component_names(self) -> Collection[str]:
        folders = _component_files()
        return ({**folders, **self.defined} if self.defined else folders).keys()

    @property
    def blocks(self) -> Mapping[str, Row]:
        """The data of hpccm's blocks that have no folder."""
        data: Mapping[str, Row] = read_data(_HERE / "hpccm_blocks.yaml")
        return data

    def builder_of(self, name: str) -> str:
        """Return the folder whose `resolve.resolve` and `block.block` serve a component."""
        builder = self.component(name).get("builder")
        return f"builders.{builder}" if builder else f"components.{name}"

    @property
    def subject_names(self) -> Collection[str]:
        return _subject_files().keys()

    def subject(self, name: str) -> Row:
        """Return what is written by hand about a component or another subject."""
        data: Row = self.defined.get(name) or read_data(_subject_files()[name])
        return data

    def component(self, name: str) -> Row:
        """Return a component's data, which is empty for a part that only bases hold."""
        return self.defined.get(name) or _component(name)

    def of_all_components(self, key: str) -> Mapping[str, Any]:
        own = {name: data[key] for name, data in self.defined.items() if key in data}
        return {**_of_all_components(key), **own} if own else _of_all_components(key)

    @cached_property
    def vocabulary(self) -> Row:
        """The roles, and the other names that components share."""
        data: Row = read_data(_HERE / "roles.yaml")
        return data

    def role(self, name: str) -> Row:
        """Return a role's data, which is empty for one that is only a component's name."""
        data: Row = self.vocabulary["roles"].get(name, {})
        return data

    def role_title(self, name: str) -> str:
        title: str = (self.role(name) or self.component(name)).get("title", f"`{name}`")
        return title

    def roles_of(self, name: str) -> tuple[str, ...]:
        own = self.defined.get(name)
        return (name, *own.get("provides", ())) if own else _roles_of(name)

    def providers(self, role: str) -> list[str]:
        """Return the components that have a role."""
        provides = self.of_all_components("provides")
        return [n for n in self.component_names if n == role or role in provides.get(n, ())]

    def build_order(self, names: Iterable[str]) -> list[str]:
        """Sort by `order`, but put each component after those that it needs or uses."""
        by_order = sorted(names, key=lambda n: (self.component(n).get("order", _DEFAULT_ORDER), n))
        done: dict[str, None] = {}

        def visit(name: str, path: tuple[str, ...]) -> None:
            data = self.component(name)
            roles = {*data.get("needs", ()), *data.get("uses", ())}
            for other in by_order if roles else ():
                if other not in (*done, *path) and not roles.isdisjoint(self.roles_of(other)):
                    visit(other, (*path, other))
            done[name] = None

        for name in by_order:
            visit(name, (name,))
        return list(done)

    def releases(self, name: str) -> Sequence[Row]:
        """Return a subject's rows, newest first."""
        if name not in self._releases:
            own = self.defined.get(name)
            listed = own.get("releases", ()) if own else _built_in_rows(name)
            rows = {row["version"]: row for row in listed}
            for row in self._site_rows.get(name, ()):
                version = versions.normalise(name, row["version"]) or row["version"]
                merged = _laid_over(rows.get(version, {}), row, "one_os" in self.subject(name))
                rows[version] = {**merged, "version": version}
            newest_first = sorted(rows, key=versions.key, reverse=True)
            self._releases[name] = [rows[version] for version in newest_first]
        return self._releases[name]

    def release(self, name: str, version: str) -> Row | None:
        """Return the row of exactly this version."""
        if name not in self._by_version:
            self._by_version[name] = {row["version"]: row for row in self.releases(name)}
        return self._by_version[name].get(version)

    def release_at(self, name: str, ref: str) -> str | None:
        """Return the version of the release whose tag or commit this is. A commit may be short."""
        data = self.component(name)
        patched = data.get("extension", {}).get("transports", ())
        for row in (*self.releases(name), *patched):
            tag = data.get("tag", "v{version}").replace("{version}", row.get("version", ""))
            if "version" in row and (ref == tag or is_same_ref(ref, row.get("ref", ""))):
                return str(row["version"])
        return None

    def newest(self, name: str, partial: str) -> Row | None:
        """Return the newest row whose version starts with these fields."""
        wanted = versions.key(partial)
        rows = self.releases(name)
        return next((r for r in rows if versions.key(r["version"])[: len(wanted)] == wanted), None)


# For what is read before a site is known, such as the schemas.
BUILT_IN = Catalog()
