"""Saying once what several stages start with, as a stage of its own that they stand on."""

from collections import Counter
from collections.abc import Hashable, Mapping
from dataclasses import dataclass, replace
from itertools import zip_longest

from stackc.model.plan import SCRATCH, Stage


@dataclass(frozen=True)
class NamedStage:
    name: str
    stage: Stage
    on: str = ""  # the stage that it starts from, in the place of its image
    is_shared: bool = False


def shared_stages(stages: Mapping[str, Stage]) -> list[NamedStage]:
    """Return stages that give the same results, each after the one that it stands on."""
    if len(stages) == 1:
        return [NamedStage(*pair) for pair in stages.items()]
    paths, users = _paths(stages)
    found: list[NamedStage] = []
    names: dict[int, str] = {}
    for name, stage in stages.items():
        path, on, start = paths[name], "", 0
        for point, after in zip_longest(path, [*path][1:], fillvalue=-1):
            end, is_fork = path[point], users[point] > users.get(after, 1)
            if is_fork and point not in names:
                part = replace(stage, sections=stage.sections[start:end])
                names[point] = _free_name(part, {*names.values()})
                found.append(NamedStage(names[point], part, on, is_shared=True))
            if is_fork:
                on, start = names[point], end
        found.append(NamedStage(name, replace(stage, sections=stage.sections[start:]), on))
    return found


def _paths(stages: Mapping[str, Stage]) -> tuple[dict[str, dict[int, int]], Counter[int]]:
    """Map each stage's states to the sections that reach them, and count each state's stages.

    A comment alone makes no state: without `--layers`, buildah fails on a stage that adds nothing.
    """
    points: dict[Hashable, int] = {}
    paths: dict[str, dict[int, int]] = {}
    for name, stage in stages.items():
        before: Hashable = stage.image, stage.cache_key, stage.epoch
        paths[name] = {}
        for end, section in enumerate(stage.sections if stage.image != SCRATCH else (), 1):
            if section.instructions:
                before = points.setdefault((before, section.instructions), len(points))
                paths[name][before] = end
    return paths, Counter(point for path in paths.values() for point in path)


def _free_name(stage: Stage, taken: set[str]) -> str:
    last = next((each.name for each in reversed(stage.sections) if each.name), "")
    word = f"with-{last}" if last else "with-basics"
    numbered = (word, *(f"{word}-{number}" for number in range(2, len(taken) + 2)))
    return next(name for name in numbered if name not in taken)
