from collections.abc import Iterator

from stackc.model.component import Component
from stackc.model.plan import Section, Shell
from stackc.model.stack import Stack
from stackc_recipes._parts import Block
from stackc_recipes.sshd import save_environment, sshd

_ARGUMENTS = ("port", "user", "uid", "keep_alive", "server", "check_host_keys", "peers")


def block(component: Component, stack: Stack) -> Block:
    return sshd(**{key: component.options[key] for key in _ARGUMENTS})


def closing(stack: Stack) -> Iterator[Section]:
    own = stack.components.get("sshd")
    if own and own.installs and own.options["server"]:
        save = Shell(tuple(save_environment().commands))
        yield Section("Give ssh logins the image's variables.", (save,))
