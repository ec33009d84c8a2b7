"""A folder for the code that libraries compile when they run.

Their own defaults lie in the home folder, which may be read-only, or shared by nodes and images
that then trip over each other's files and locks. Products name the variables, under `caches`.
"""

from stackc.hashes import short_hash
from stackc.model.value import parse_value
from stackc.sdk import quoting
from stackc.sdk.job import Cache, Job, Needs

IN_POD = "/var/cache/stackc-job"  # an emptyDir, which can be written whatever the image is
_ON_NODE = '"${TMPDIR:-/tmp}" /tmp /var/tmp /dev/shm'

# Code is loaded from the folder, so it must be the user's own, and on a mount that allows that.
_CHOOSE = """\
# What libraries compile when they run goes to a private folder for this node and stack.
is_usable() {{
    # shellcheck disable=SC2174,SC3067
    mkdir -p -m 700 "$1" && [ ! -L "$1" ] && [ -O "$1" ] &&
        touch "$1/probe" && chmod 700 "$1" "$1/probe" && [ -x "$1/probe" ]
}} 2>/dev/null
cache_in() {{ # A variable that names a folder which can be written stays as it is.
    named=$(printenv "$1") && mkdir -p "$named" 2>/dev/null && [ -w "$named" ] && return
    mkdir -p "$2" && export "$1=$2"
}}
for place in {places} ""; do
    own=$place/stackc-$(id -u)
    if [ -z "$place" ]; then
        echo "$(uname -n): no folder can hold compiled code; name one in job.cache" >&2
    elif is_usable "$own" || {{ [ -e "$own" ] && own=$(mktemp -d "$own.XXXXXX" 2>/dev/null) &&
        {{ is_usable "$own" || ! rm -r "$own"; }}; }}; then
        [ -w "${{TMPDIR:-/tmp}}" ] || cache_in TMPDIR "$own/tmp"
        own=$own/$(uname -n)/{key}
        {settings}
        break{refusal}
    fi
done"""
_REFUSAL = """
    elif [ "$place" = {stated} ]; then
        echo "$(uname -n): $place cannot hold compiled code, so it is not kept there" >&2"""


def cache_needs(job: Job) -> Needs:
    """Any Python may hold such a library, as a requirement of another or from the base."""
    caches = _wanted(job) if job.needs_rendezvous else []
    if not caches:
        return Needs()
    stated, scratch = job.settings.cache, [IN_POD] if job.kind else []
    if job.kind and job.starts_mpi and not job.launcher.uses_mpirun:
        # Such a launcher runs no shell of stackc's on the workers, and only hands variables on.
        env = {each.variable: _path(each, job, stated or IN_POD) for each in caches}
        return Needs(env=env, scratch=scratch)
    own = [quoting.expanding(parse_value(stated))] if stated else []
    settings = (f'cache_in {each.variable} "{_path(each, job, "$own")}"' for each in caches)
    text = _CHOOSE.format(
        places=" ".join([*own, *scratch, _ON_NODE]),
        key=_key(job),
        settings="\n        ".join(settings),
        refusal=_REFUSAL.format(stated=own[0]) if own else "",
    )
    return Needs(container_lines=text.split("\n"), scratch=scratch)


def _wanted(job: Job) -> list[Cache]:
    """Return those whose place neither the spec nor the host has chosen."""
    every = (each for package in job.stack.catalog.packages for each in package.known.caches)
    return [c for c in every if job.own_variables.keys().isdisjoint([c.variable, *c.unless])]


def _path(cache: Cache, job: Job, lasting: str) -> str:
    """`lasting` is the folder that later jobs may use again."""
    name = cache.variable.lower()
    if cache.is_per_job and job.kind:
        return f"{IN_POD}/{name}"
    # Under PBS, the port is what tells a container one job from another.
    return f"{lasting}/{name}" + "-${SLURM_JOB_ID:-${MASTER_PORT:-0}}" * cache.is_per_job


def _key(job: Job) -> str:
    """Return a name that differs between stacks whose compiled code may not fit each other."""
    stack = job.stack
    held = sorted(f"{item.name} {item.version}" for item in job.image.items)
    held += sorted(f"{name} {version}" for name, version in stack.python_versions.items())
    held += (each.text for each in job.image.pip)
    return short_hash("\n".join([stack.name, str(stack.base.image), *held]), 12)
