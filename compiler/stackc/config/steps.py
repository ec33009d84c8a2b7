"""Reading what a spec adds to its components: packages, variables and steps."""

import posixpath
import re
import shlex
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal
from urllib.parse import unquote

from packaging.utils import canonicalize_name

from stackc.config import values
from stackc.config.requirements import RequirementFiles
from stackc.diagnostics import error
from stackc.model import steps
from stackc.model.component import Download
from stackc.model.node import Node
from stackc.model.spec import Contents
from stackc.model.steps import Action, Copy, ImageCopy, Pip, Requirement, Script, Step
from stackc.model.value import Setting, parse_value

_WITH_SECRETS = ("run", "git", "pip", "repository")
_KINDS = (*_WITH_SECRETS, "copy", "download", "mkdir", "patch", "remove", "symlink")
_ARCHIVES: dict[Literal["tar", "zip"], str] = {
    "tar": r"\.(tar(\.(gz|bz2|xz|zst))?|t[bgx]z2?|tzst)$",
    "zip": r"\.(zip|whl|jar)$",
}
_NOT_WITH_LOCK = (
    "packages", "requirements", "index", "extra_index", "find_links", "no_deps", "ignore_installed",
)  # fmt: skip
_ONLY_WITH_LOCK = ("extras", "groups", "without", "workspace", "project")


def read_contents(document: Node, context: Path, problems: values.Problems) -> Contents:
    workdir = _workdir(document["workdir"], problems)
    _check_path(document["env"]["PATH"], problems)
    reader = StepReader(context, workdir or "/", problems)
    return Contents(
        setup=reader.read(document["setup"]),
        packages=document["packages"].texts,
        build_packages=document["build_packages"].texts,
        pip=read_requirements(document["pip"]),
        env=read_settings(document["env"]),
        build_env=read_settings(document["build_env"]),
        steps=reader.read(document["steps"]),
        workdir=workdir,
        labels={key: node.text for key, node in document["labels"].entries.items()},
        user=_user(document["user"]),
        user_name=document["user"]["name"].text or None,
        entrypoint=read_command(document["entrypoint"], problems),
        cmd=read_command(document["cmd"], problems),
        tests=document["tests"].texts,
    )


def read_command(node: Node, problems: values.Problems) -> tuple[str, ...] | None:
    """A list of arguments, or a line that is split as a shell would split it."""
    if not isinstance(node.value, str):
        return node.texts if node else None
    try:
        words = shlex.split(node.text)
        lexer = shlex.shlex(node.text, posix=False, punctuation_chars=True)
        needs_shell = any(token[0] in "();<>|&$`" for token in lexer)
    except ValueError as problem:
        message = f"this command cannot be split into arguments: {str(problem).lower()}"
        values.invalid(node, message, "write a list of arguments", problems)
        return None
    if needs_shell:
        message = "no shell reads this command, so its operators and variables would be text"
        values.invalid(node, message, "write a list: [sh, -c, 'THE COMMAND']", problems)
    return tuple(words)


def _user(node: Node) -> str | None:
    """Kubernetes can tell only from a number that a user is not root."""
    return node.text or ":".join(filter(None, [node["uid"].text, node["group"].text])) or None


def _workdir(node: Node, problems: values.Problems) -> str | None:
    if node and not node.text.startswith("/"):
        values.invalid(node, "`workdir` must be absolute", f"write /{node.text}", problems)
    return "/" + posixpath.normpath(node.text.strip()).lstrip("/") if node else None


def _check_path(node: Node, problems: values.Problems) -> None:
    keeps_system = "$" in node.text or {"/bin", "/usr/bin"} & set(node.text.split(":"))
    if node and not keeps_system:
        message = "this PATH has neither /usr/bin nor /bin, so the rest of the build would fail"
        values.invalid(node, message, f"write `PATH: {node.text}:$PATH`", problems)


def read_settings(node: Node) -> tuple[Setting, ...]:
    return tuple(
        Setting(name, parse_value(value.text), value.location)
        for name, value in node.entries.items()
    )


def read_requirements(node: Node) -> tuple[Requirement, ...]:
    return tuple(Requirement(item.text.strip(), item.location) for item in node.items)


@dataclass(frozen=True)
class StepReader:
    """Reads a spec's steps."""

    context: Path
    workdir: str
    problems: values.Problems

    def read(self, listed: Node) -> tuple[Step, ...]:
        return tuple(step for node in listed.items if (step := self._step(node)))

    def _step(self, node: Node) -> Step | None:
        kinds = [kind for kind in _KINDS if node[kind]]
        if len(kinds) != 1:
            found = " and ".join(f"`{kind}`" for kind in kinds) or "none"
            listed = ", ".join(f"`{kind}`" for kind in _KINDS[:-1]) + f" and `{_KINDS[-1]}`"
            message = f"a step has one of {listed}; this one has {found}"
            values.invalid(node, message, "start each step with a `- ` of its own", self.problems)
            return None
        body = node[kinds[0]]
        readers = {
            "copy": self._copy,
            "download": self._download,
            "git": self._git,
            "mkdir": self._mkdir,
            "patch": self._patch,
            "pip": self._pip,
            "remove": self._remove,
            "repository": self._repository,
            "symlink": self._symlink,
        }
        action = readers[kinds[0]](body) if kinds[0] in readers else Script(body.text)
        if node["secrets"] and kinds[0] not in _WITH_SECRETS:
            message, fix = f"a `{kinds[0]}` cannot use secrets", "read the secret in a `run` step"
            fix += ", or get the file with `stackc fetch`" * bool(body["url"])
            values.invalid(node["secrets"], message, fix, self.problems)
        if node["keep"] and node["stage"].text == "runtime":
            message = "`keep` takes paths from the build stage, but this step is not in it"
            values.invalid(node["keep"], message, "remove `stage: runtime`", self.problems)
        keep = tuple(self._absolute(path).rstrip("/") for path in node["keep"].items)
        if "" in keep:
            fix = "name the folders that the step makes"
            values.invalid(node["keep"], "`keep` cannot take all of `/`", fix, self.problems)
        in_build_stage = node["stage"].text == "build" or bool(keep)
        if in_build_stage and isinstance(action, Pip) and action.lock and action.lock.folder:
            keep += (action.lock.folder,)
        return Step(
            action,
            body.key_location or body.location,
            secrets=tuple(dict.fromkeys(node["secrets"].texts)),
            in_build_stage=in_build_stage,
            keep=keep,
        )

    def _absolute(self, node: Node) -> str:
        path = "/" + posixpath.normpath(posixpath.join(self.workdir, node.text)).lstrip("/")
        is_folder = posixpath.basename(node.text) in ("", ".", "..")
        return path.rstrip("/") + "/" if is_folder else path

    def _mode(self, node: Node) -> str | None:
        mode = node["mode"].text.removeprefix("0o")
        if node["mode"] and not re.fullmatch(r"0?[0-7]{3,4}", mode):
            message = f"`{node['mode'].text}` is not an octal mode"
            values.invalid(node["mode"], message, "write it like 644 or 0755", self.problems)
        return mode[-4:].zfill(4) if mode else None

    def _copy(self, node: Node) -> Action:
        owner = node["owner"].text
        image, source = values.read_image(node["image"], self.problems), node["from"]
        path = posixpath.normpath(source.text)
        if node["image"] and (path[:1] != "/" or not path.strip("/")):
            message = f"`{source.text}` cannot be copied from an image"
            fix = "name a file or a folder of that image, starting with `/`"
            values.invalid(source, message, fix, self.problems)
        copy = Copy(
            source=path if node["image"] else values.read_context_path(source, self.problems),
            destination=self._absolute(node["to"]),
            # Builders disagree on the group of a bare number.
            owner=f"{owner}:{owner}" if owner.isdigit() else owner or None,
            mode=self._mode(node),
        )
        return ImageCopy(image, copy) if image else copy

    def _checksum(self, node: Node) -> str | None:
        digits = node.text.lower().removeprefix("sha256:")
        if node and len(digits) != 64:  # The schema's pattern does not apply to a number.
            fix = "write the 64 hexadecimal digits that `sha256sum` prints"
            values.invalid(node, "this is not a SHA-256 checksum", fix, self.problems)
        return digits or None

    def _download(self, node: Node) -> Action:
        url, to = node["url"].text, self._absolute(node["to"])
        path = re.split("[?#]", url)[0].split("/", 3)[3:]
        name = posixpath.basename(unquote("".join(path)))
        unpack = self._archive_kind(node["unpack"], name)
        if node["strip"] and not unpack and not node["unpack"].flag:
            message, at = "`strip` has no effect without `unpack`", node["strip"].key_location
            self.problems.append(error("unused-option", message, at, help="add `unpack: true`"))
        if to.endswith("/") and not unpack:
            if name in ("", ".", "..") or not name.isprintable():
                message, fix = (
                    "the URL does not tell the file's name",
                    "write it at the end of `to`",
                )
                values.invalid(node["to"], message, fix, self.problems)
            to += name
        return steps.AddFile(
            Download(url, sha256=self._checksum(node["sha256"])),
            to.rstrip("/") or "/",
            unpack,
            is_zstd=name.endswith("zst"),
            strip=int(node["strip"].text or 0),
            mode=self._mode(node),
        )

    def _archive_kind(self, unpack: Node, name: str) -> Literal["", "tar", "zip"]:
        for kind, pattern in _ARCHIVES.items():
            if unpack.text == kind or (unpack.flag and re.search(pattern, name.lower())):
                return kind
        if unpack.flag:
            message = "the URL does not tell what kind of archive this is"
            values.invalid(unpack, message, "write `unpack: tar` or `unpack: zip`", self.problems)
        return ""

    def _patch(self, node: Node) -> Action:
        for one, other in (("file", "url"), ("to", "module")):
            if bool(node[one]) == bool(node[other]):
                message = f"a `patch` has either `{one}` or `{other}`"
                fix = "keep one of them" if node[one] else "add one of them"
                values.invalid(node[other] or node, message, fix, self.problems)
        file = values.read_context_path(node["file"], self.problems) if node["file"] else None
        if file and ("," in file or file == "."):
            message = f"a Dockerfile cannot mount `{file}` as a patch"
            values.invalid(node["file"], message, "name a file, without a comma", self.problems)
        return steps.Patch(
            Download(node["url"].text or None, file, self._checksum(node["sha256"])),
            folder=self._absolute(node["to"]) if node["to"] else "",
            module=node["module"].text,
            strip=int(node["strip"].text or 1),
        )

    def _mkdir(self, node: Node) -> Action:
        path = self._absolute(node["path"]).rstrip("/") or "/"
        return steps.MakeFolder(path, node["owner"].text or None, self._mode(node))

    def _symlink(self, node: Node) -> Action:
        return steps.Symlink(self._not_root(node["path"]), node["target"].text)

    def _remove(self, node: Node) -> Action:
        projects = tuple(map(canonicalize_name, node["pip"].texts))
        paths = tuple(map(self._not_root, node["paths"].items))
        return steps.Remove(projects, node["packages"].texts, paths)

    def _not_root(self, node: Node) -> str:
        if not (path := self._absolute(node).rstrip("/")):
            values.invalid(node, "this is all of `/`", "name something in it", self.problems)
        return path

    def _repository(self, node: Node) -> Action:
        key = Download(node["key"].text, sha256=self._checksum(node["key_sha256"]))
        url, suite = node["url"].text.rstrip("/"), node["suite"].text
        return steps.AddRepository(url, suite, key, node["packages"].texts)

    def _git(self, node: Node) -> Action:
        destination = self._absolute(node["to"]).rstrip("/") or "/"
        url, ref = node["url"].text, node["ref"].text or None
        return steps.Git(url, ref, destination, node["submodules"].flag)

    def _pip(self, node: Node) -> Action:
        is_locked = bool(node["lock"])
        idle = _NOT_WITH_LOCK if is_locked else _ONLY_WITH_LOCK
        for key in filter(node.__getitem__, idle):
            message = f"`{key}` has no effect {'beside' if is_locked else 'without'} `lock`"
            fix = "remove it" + ", or give it a step of its own" * is_locked
            self.problems.append(error("unused-option", message, node[key].key_location, help=fix))
        pip = Pip(
            build_isolation=node["build_isolation"].flag or not node["build_isolation"],
            config_settings=node["config_settings"].as_text() or {},
            env=read_settings(node["env"]),
        )
        if is_locked:
            from stackc.config.pip_lock import with_lock  # Its parsers are slow to import.

            return with_lock(pip, node, self.context, self.problems)
        files = RequirementFiles(self.context, self.problems)
        if node["requirements"]:
            files.read(node["requirements"])
        packages = read_requirements(node if isinstance(node.value, list) else node["packages"])
        if not packages and not node["requirements"]:
            fix = "give `packages`, `requirements` or `lock`"
            values.invalid(node, "this `pip` step installs nothing", fix, self.problems)
        return replace(
            pip,
            packages=packages,
            files=tuple(files.files),
            listed=tuple(files.requirements),
            listed_hashes=files.hashes,
            listed_indexes=tuple(files.indexes),
            constraints=tuple(files.constraints),
            other_lines=tuple(files.other_lines),
            index=node["index"].text or None,
            extra_index=node["extra_index"].texts,
            no_deps=node["no_deps"].flag,
            ignore_installed=node["ignore_installed"].flag,
            find_links=node["find_links"].texts,
        )
