"""Downloads, their checks, and the unpacking of archives."""

import posixpath
import re

from stackc.inspect.recipe.command import Command
from stackc.inspect.recipe.image import Image, Software
from stackc.inspect.recipe.recognise.names import ARCHIVE, READY_BUILT, named_in
from stackc.inspect.recipe.text import Text

URL = re.compile(r"(https?|ftp)://", re.I)
_WITH_VALUES = (
    "-o", "-O", "-P", "-H", "-x", "-e", "--output", "--output-document", "--header", "--proxy",
    "--referer", "--directory-prefix",
)  # fmt: skip
_CHECKERS = re.compile(r"(sha\d*|md5|b2)sum|gpgv?2?|cosign|minisign")


def recognise(command: Command, image: Image) -> list[Software]:
    if command.name in ("wget", "curl"):
        return _download(command, image)
    if _CHECKERS.fullmatch(command.name):
        return _check(command, image)
    if command.name in ("tar", "unzip", "bsdtar"):
        return _unpack(command, image)
    return []


def add_download(url: Text, path: str | None, image: Image) -> Software:
    name, version = named_in(url)
    if not name and path:
        name, version = named_in(Text.at(path, url.start))
    paths = frozenset([path] if path else [])
    return image.add(Software(at=url, url=url, name=name, written_version=version, paths=paths))


def add_archive(file: Text, path: str, image: Image) -> list[Software]:
    """A local archive counts only if its name tells what it holds."""
    name, version = named_in(file)
    if not name or not re.search(ARCHIVE, file.value):
        return []
    paths = frozenset([path])
    return [image.add(Software(at=file, name=name, written_version=version, paths=paths))]


def file_name(url: Text) -> str:
    return posixpath.basename(re.split(r"[?#]", url.value)[0])


def _download(command: Command, image: Image) -> list[Software]:
    is_curl = command.name == "curl"
    named = command.option(*(("-o", "--output") if is_curl else ("-O", "--output-document")))
    keeps_name = not is_curl or any(
        re.fullmatch(r"-[a-zA-Z]*O[a-zA-Z]*|--remote-name", word.value) for word in command.words
    )
    if not is_curl and any(re.fullmatch(r"-[a-z]*O-", word.value) for word in command.words):
        named = Text("-")
    folder = command.option("-P", "--directory-prefix", "--output-dir") or Text(".")
    found = []
    for url in command.operands([o for o in _WITH_VALUES if not (is_curl and o == "-O")]):
        if not URL.match(url.value) and not re.match(r"\0.*/", url.value):
            continue
        target = named.value if named else ""
        if not target and keeps_name:
            target = f"{folder.value}/{file_name(url)}"
        elif target in ("", "-"):
            target = command.outputs[0].value if command.outputs else ""
        if (target or command.is_piped) and target != "/dev/null" and not command.has("--spider"):
            found.append(add_download(url, command.path(target) if target else None, image))
    return found


def _check(command: Command, image: Image) -> list[Software]:
    if command.name.startswith("gpg") and command.name != "gpgv" and not command.has("--verify"):
        return []
    if command.name.endswith("sum") and not command.is_piped:
        flags = (re.fullmatch(r"-[a-z]*c[a-z]*|--check", word.value) for word in command.words)
        if not any(flags):
            return []  # It only prints the sum.
    mentioned = Text.join([*command.arguments, command.input or Text()], " ").split(r"[^\s*]+")
    paths = {command.path(word) for word in mentioned}
    paths |= {path.rpartition(".")[0] for path in paths if re.search(r"\.(sig|asc|sha\d+)$", path)}
    fetched = [s for s in image.each(Software) if s.url and not s.is_git and s.paths]
    checked = [software for software in fetched if software.paths & paths]
    if not any(re.search(ARCHIVE + r"|\.(sh|run|deb|rpm)$", path) for path in paths):
        # A list of sums, which cannot be read here, may name any file beside it.
        beside = [s for s in fetched if command.folder in map(posixpath.dirname, s.paths)]
        names_a_list = not command.input or not command.input.is_known
        checked += beside if names_a_list else []
    for software in checked:
        software.is_checked = True
    return checked


def _unpack(command: Command, image: Image) -> list[Software]:
    mode = " ".join(word.value for word in command.arguments)
    if command.name != "unzip" and not re.search(r"^[a-zA-Z]*x|(^| )-[a-zA-Z]*x|--extract", mode):
        return []
    known = list(image.each(Software))
    found: list[Software] = []
    for word in [*command.operands(), *command.options("--file")]:
        path = command.path(word)
        found = found or [s for s in known if path in s.paths and not s.installed_at][:1]
        found = found or add_archive(word, path, image)
    if not found and command.input and known and known[0].url and not known[0].paths:
        found = known[:1]  # It came through the pipe.
    for software in found:
        into = command.path(command.option("-C", "--directory", "-d") or ".")
        if "--strip" in mode:
            software.folder = into
        stem = re.sub(ARCHIVE, "", file_name(software.at))
        software.paths |= {software.folder or posixpath.join(into, stem)}
        if software.name in READY_BUILT:
            software.route = "installer"
            image.install(software, command.words[0], is_certain=command.is_certain)
    return found
