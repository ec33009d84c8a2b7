"""The stages in order: resolve a target, judge it, and render it."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass, replace
from functools import cache

from stackc.check.site_policy import check_policy
from stackc.check.waivers import apply_waivers, unwaivable
from stackc.config.context import check_context
from stackc.config.lock import lock_path
from stackc.config.targets import Target
from stackc.config.typos import check_typos
from stackc.detect.recipe.steps import read_scripts, tools_in_runtime_stage
from stackc.diagnostics import Diagnostic, Location, RefusedError, has_error, unique
from stackc.emit.plan.functions import dropping_index_once
from stackc.emit.plan.stages import Planner
from stackc.emit.render.deffile import render_deffile
from stackc.emit.render.dockerfile import render_dockerfile
from stackc.emit.render.enroot import render_enroot
from stackc.emit.render.limits import format_limits, size_limits
from stackc.formats import Format, format_run_by
from stackc.model.plan import Plan, ScriptFile
from stackc.model.spec import Spec
from stackc.model.stack import Stack
from stackc.pipeline.auto_base import choose_base
from stackc.pipeline.materials import Materials, materials_of, without_names_and_mirrors
from stackc.resolve.contradictions import check_contradictions, check_side_effects
from stackc.resolve.lock.preferences import Relock
from stackc.resolve.naming import name_outputs, same_name_as_parent
from stackc.resolve.stack import Resolution, resolve
from stackc.sdk.hardware import all_platforms
from stackc.sdk.rule import Case


@dataclass(frozen=True)
class Verdict:
    """What the check of one target found."""

    target: Target
    diagnostics: tuple[Diagnostic, ...]
    stack: Stack | None = None  # None if it could not even be resolved
    case: Case | None = None
    # The code and the places of each finding, before waivers, which a child need not repeat.
    reported: frozenset[tuple[str, tuple[Location, ...]]] = frozenset()

    @property
    def name(self) -> str:
        return self.target.spec.name

    def with_diagnostics(self, diagnostics: Iterable[Diagnostic]) -> "Verdict":
        """Add those findings about several targets that point at this one's name or lock."""
        spec = self.target.spec
        name, lock = spec.document["name"].location, str(lock_path(spec.path))
        own = [d for d in diagnostics if any(at == name or at.file == lock for at in d.locations)]
        return replace(self, diagnostics=(*self.diagnostics, *own)) if own else self

    def accepted(self) -> Stack:
        """The stack, or `RefusedError`: an error means no recipe."""
        if self.stack is None or has_error(self.diagnostics):
            raise RefusedError(self.diagnostics)
        return self.stack


def with_base(target: Target, *, anew: bool = False) -> Target:
    """Choose the image for `base: auto`. `anew` passes over the lock's. Raises `RefusedError`."""
    return choose_base(target, judge, anew=anew) if target.spec.base_is_auto else target


def resolve_target(target: Target, relock: Relock | None = None) -> Resolution:
    """Read the spec's scripts, and resolve the target. Raises `RefusedError`."""
    target = with_base(target)
    if target.parent:
        above = _judge_parent(target.parent, None)
        if not above.stack:
            raise RefusedError(above.diagnostics)
        base = replace(above.stack.final_base, runtime=None)
        target = replace(
            target, inherited=above.stack, base=replace(base, runtime_image=base.image)
        )
    resolution = resolve(replace(target, scripts=read_scripts(target)), relock)
    spec = target.spec
    if "{content}" not in f"{spec.image}{spec.sif}{spec.sqsh}" or target.lock_use == "as-is":
        return resolution
    content = _nameless_materials(target).content
    image, sif, sqsh = name_outputs(target, resolution.stack.pins, content)
    return replace(resolution, stack=replace(resolution.stack, image=image, sif=sif, sqsh=sqsh))


def _nameless_materials(target: Target) -> Materials:
    if "materials" not in target.memo:
        stack = resolve_target(without_names_and_mirrors(target)).stack
        under = _nameless_materials(target.parent) if target.parent else None
        target.memo["materials"] = materials_of(target, stack, under)
    found: Materials = target.memo["materials"]
    return found


def _judge_parent(
    parent: Target, formats: Collection[Format] | None, by_hand: bool = True
) -> Verdict:
    """Judge a parent once, however many specs stand on it."""
    key = "verdict", formats and tuple(formats), by_hand
    if key not in parent.memo:
        parent.memo[key] = judge(parent, formats, by_hand=by_hand)
    verdict: Verdict = parent.memo[key]
    return verdict


def judge(
    target: Target, formats: Collection[Format] | None = None, *, by_hand: bool = True
) -> Verdict:
    """Without `formats`, for the format that the host runs.

    `by_hand` is whether the recipe may be built without `stackc build`.
    """
    above = _judge_parent(target.parent, formats, by_hand) if target.parent else Verdict(target, ())
    if target.parent and not above.stack:
        return Verdict(target, above.diagnostics)
    if formats is None:
        formats = [format_run_by(target.host.runtime if target.host else None)]
    try:
        target = with_base(target)
        resolution = resolve_target(target)
    except RefusedError as refusal:
        own = _waived(map(unwaivable, refusal.diagnostics), target.spec)
        return Verdict(target, unique([*above.diagnostics, *own]))
    spec, host, stack = target.spec, target.host, resolution.stack
    diagnostics = resolution.diagnostics
    diagnostics += same_name_as_parent(stack, spec)
    diagnostics += check_side_effects(stack, spec)
    diagnostics += tools_in_runtime_stage(spec)
    diagnostics += check_typos(spec, target.site)
    diagnostics += check_contradictions(stack, spec)
    bases = () if stack.parent else (stack.base, stack.final_base)
    images = zip((stack.first_image, stack.last_image), (b.location for b in bases), strict=False)
    diagnostics += check_policy(target.site.policy, images, _waivers_of(spec))
    packages = (stack.catalog.package(name).known for name in stack.components)
    for product in (*all_platforms().values(), *packages):
        diagnostics += product.review(stack, spec)
    diagnostics += format_limits(stack, spec.document, formats)
    diagnostics += size_limits(stack, spec.document, formats)
    as_def = "singularity" in formats
    diagnostics += check_context(spec, stack.built_against, for_def_file=as_def, by_hand=by_hand)
    # An error up to here says that there is no recipe to give, whatever the host.
    diagnostics = [
        unwaivable(d) if d.severity == "error" or d.code.startswith("lock-") else d
        for d in diagnostics
    ]
    diagnostics = [*resolution.findings, *diagnostics]
    if spec.document["job"] or (host and host.document["job"]):
        from stackc.emit.job.checks import check_job

        diagnostics += check_job(stack, spec)
    diagnostics = [d for d in diagnostics if (d.code, d.locations) not in above.reported]
    reported = above.reported | {(d.code, d.locations) for d in diagnostics}
    found = (*above.diagnostics, *_waived(diagnostics, spec))
    return Verdict(target, found, stack, resolution.case, reported)


def _waived(diagnostics: Iterable[Diagnostic], spec: Spec) -> tuple[Diagnostic, ...]:
    return unique(apply_waivers(diagnostics, spec.waive, _waivers_of(spec)))


def _waivers_of(spec: Spec) -> dict[str, Location | None]:
    return {code: node.key_location for code, node in spec.document["waive"].entries.items()}


@dataclass(frozen=True)
class Layout:
    """Where `compile -o` puts things: the ways between its folders and the spec's."""

    recipe_to_spec: str = "."
    # Without these, each recipe holds stackc's scripts itself.
    recipe_to_scripts: str = ""
    spec_to_scripts: str = ""
    scripts_are_in_context: bool = False


def render(stack: Stack, formats: Collection[Format]) -> dict[Format, str]:
    """Return recipes that are whole."""
    return render_files(stack, formats, Layout())[0]


def render_files(
    stack: Stack, formats: Collection[Format], layout: Layout
) -> tuple[dict[Format, str], list[ScriptFile]]:
    """Return the recipes, and the scripts that they copy."""
    scripts: list[ScriptFile] = []
    planner = Planner(stack)

    def laid_out(plan: Plan) -> Plan:
        if layout.spec_to_scripts:
            is_in_context = layout.scripts_are_in_context
            plan = plan.copying_scripts(layout.spec_to_scripts, is_in_context=is_in_context)
        scripts.extend(each.file for each in plan.script_copies)
        return plan

    @cache
    def in_stages() -> Plan:
        return planner.plan()

    def enroot() -> str:
        plan = in_stages()
        plan = plan.copying_scripts(layout.recipe_to_scripts) if layout.spec_to_scripts else plan
        scripts.extend(each.file for each in plan.script_copies)
        return render_enroot(stack, plan, layout.recipe_to_spec)

    writers = {
        "docker": lambda: render_dockerfile(stack, laid_out(in_stages())),
        "singularity": lambda: render_deffile(
            stack, dropping_index_once(laid_out(planner.plan(is_whole=True)))
        ),
        "enroot": enroot,
    }
    return {format: writers[format]() for format in formats}, scripts
