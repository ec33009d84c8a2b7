"""The quick rebuild: bringing a built image in step with its host, on top of what it holds."""

from stackc.model.lock import Release
from stackc.model.plan import Stage
from stackc.model.stack import Stack
from stackc.pipeline.content import instructions_of
from stackc.plan import upgrade
from stackc.plan.stages import plan_build
from stackc.render.dockerfile import dockerfile_body
from stackc.resolve.lock.kept import release_in, why_not_replace


def compiled_instructions(stack: Stack) -> list[str]:
    """Return all of a stack's own recipe that a quick rebuild cannot do anew."""

    def early(stage: Stage) -> Stage:
        return stage._replace(sections=tuple(s for s in stage.sections if not s.is_late))

    plan = plan_build(stack)
    plan = plan._replace(
        build=plan.build and early(plan.build),
        final=early(plan.final),
        labels=tuple(dict(stack.contents.labels).items()),
        tests=(),
    )
    # A parent's name may change with its pins.
    lines = instructions_of(dockerfile_body(stack, plan))
    own = (line for line in lines if not (stack.parent and line.startswith("FROM ")))
    return [*own, f"selfcheck {stack.selfcheck}"]


def release_of(stack: Stack) -> Release | None:
    """Return the release that the image ends up with, of the component that can be replaced."""
    return release_in(stack.all_pins.components, stack.catalog)


def can_start_from(held: Release | None, stack: Stack) -> bool:
    """Return whether an image with the same compiled instructions, and this release, will do."""
    wanted, owner = release_of(stack), upgrade.owner_in(stack)
    if held == wanted:
        return True
    if not (held and wanted and owner) or why_not_replace(held, wanted, stack.catalog):
        return False
    new = upgrade.replacement(owner)
    # A parent's files are in another build context.
    has_files = any(each and each.file for each in (new.archive, new.key, new.new_key))
    has_files = has_files or bool(new.options.get("patches"))
    return not upgrade.is_in_build_stage(owner) and (owner is stack or not has_files)
