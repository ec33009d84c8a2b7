"""Building many targets: bases first, only what is not up to date, and on past a failure."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from stackc import pipeline
from stackc.actions.images.makers import Maker, Status, Wanted, maker_for
from stackc.actions.images.order import Order, check_order, check_target, file_of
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
        verdicts = [pipeline.judge(target, order.formats) for target in bases_first]
        if clashes := list(shared_names((v.target, v.stack) for v in verdicts if v.stack)):
            raise RefusedError(clashes)
        check_order(order)
        return cls(order, [found for each in verdicts for found in each.diagnostics], verdicts)

    def build(self, say: Callable[[str], None]) -> list[Result]:
        """Raises `InputError` if no engine can do it."""
        stopped: dict[tuple[str, str], tuple[Status, StackcError | None]] = {}
        accepted: dict[tuple[str, str], Wanted] = {}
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
        maker = maker_for(self.order, [*accepted.values()], say) if accepted else None
        results: list[Result] = []
        for target in (verdict.target for verdict in self._verdicts):
            key = target.key
            if key not in stopped and any(each.key in stopped for each in target.chain):
                stopped[key] = "skipped", None
            for format in self.order.formats:
                if key in stopped:
                    results.append(Result(target, format, stopped[key][0], problem=stopped[key][1]))
                    continue
                assert maker
                results.append(result := _make(maker, accepted[key], format))
                # One that was built, and not pushed or not converted, can still be built on.
                if result.status == "failed" and maker.has_failed(accepted[key]):
                    stopped[key] = "failed", result.problem
        return results


def _make(maker: Maker, wanted: Wanted, format: Format) -> Result:
    stack, start = wanted.stack, time.monotonic()
    name = str(stack.image if format == "docker" else file_of(stack, format))
    result = Result(wanted.target, format, "failed")
    try:
        status = maker.make(wanted, format)
        result.image = name
        result.pushed = maker.push(wanted, format) if maker.order.push else None
        result.status = status
    except StackcError as problem:
        result.problem = problem
    result.seconds = time.monotonic() - start
    return result
