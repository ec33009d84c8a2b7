"""Building many targets: bases first, only what is not up to date, and on past a failure."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from stackc import pipeline
from stackc.actions.images.maker import Maker, Status
from stackc.actions.images.makers import makers_for
from stackc.actions.images.order import Order, check_order, check_target, file_of
from stackc.actions.images.wanted import Batch, Key, Wanted
from stackc.actions.output.names import shared_names
from stackc.diagnostics import Diagnostic, InputError, RefusedError, StackcError, has_error
from stackc.formats import Format
from stackc.load.targets import Target


@dataclass
class Result:
    """What became of one target in one format."""

    target: Target
    format: Format
    status: Status
    image: str | None = None  # its name or path
    pushed: str | None = None
    seconds: float = 0.0
    problem: StackcError | None = None


@dataclass
class Fleet:
    """`diagnostics` are the verdicts', and are known before anything is built."""

    order: Order
    diagnostics: list[Diagnostic] = field(default_factory=list)
    _verdicts: list[pipeline.Verdict] = field(default_factory=list)

    @classmethod
    def of(cls, targets: Sequence[Target], order: Order) -> "Fleet":
        """Raises `InputError` and `RefusedError`, for what concerns all targets."""
        bases_first = sorted(targets, key=lambda target: len(target.chain))
        verdicts = [pipeline.judge(each, order.formats, by_hand=False) for each in bases_first]
        if clashes := list(shared_names((v.target, v.stack) for v in verdicts if v.stack)):
            raise RefusedError(clashes)
        check_order(order)
        return cls(order, [found for each in verdicts for found in each.diagnostics], verdicts)

    def build(self, say: Callable[[str], None]) -> list[Result]:
        """Raises `InputError` if no engine can do it."""
        stopped: dict[Key, tuple[Status, StackcError | None]] = {}
        accepted: dict[Key, Wanted] = {}
        for verdict in self._verdicts:
            key = verdict.target.key
            if not verdict.stack or has_error(verdict.diagnostics):
                stopped[key] = "refused", None
                continue
            try:
                check_target(verdict.stack, verdict.target.spec, self.order)
                accepted[key] = Wanted(verdict.target, verdict.stack)
            except InputError as problem:
                stopped[key] = "failed", problem
        batch = Batch(self.order, [*accepted.values()])
        makers = makers_for(batch, say) if accepted else {}
        targets = {verdict.target.key: verdict.target for verdict in self._verdicts}
        results: list[Result] = []
        for key in [*stopped, *batch.named]:
            target = targets[key]
            if key not in stopped and not stopped.keys().isdisjoint(batch.needs(accepted[key])):
                stopped[key] = "skipped", None
            for format in self.order.formats:
                if key in stopped:
                    results.append(Result(target, format, stopped[key][0], problem=stopped[key][1]))
                    continue
                results.append(result := _make(makers[format], accepted[key]))
                # One that was built, and not pushed or not converted, can still be built on.
                if result.status == "failed" and makers[format].has_failed(accepted[key]):
                    stopped[key] = "failed", result.problem
        return results


def _make(maker: Maker, wanted: Wanted) -> Result:
    stack, format, start = wanted.stack, maker.format, time.monotonic()
    name = str(stack.image if format == "docker" else file_of(stack, format))
    result = Result(wanted.target, format, "failed")
    try:
        status = maker.make(wanted)
        result.image = name
        result.pushed = maker.push(wanted) if maker.order.push else None
        result.status = status
    except StackcError as problem:
        result.problem = problem
    result.seconds = time.monotonic() - start
    return result
