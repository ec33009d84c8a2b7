"""The image's MPI against what starts its ranks on the host."""

from collections.abc import Iterator

from stackc import catalog, versions
from stackc.diagnostics import Diagnostic, note, warning
from stackc.model.host import ABSENT
from stackc.model.inventory import Item
from stackc.rules._case import Case, about, held, named
from stackc.rules._implied import packages_of

SUBJECT = "openmpi"

_FIRST_PMIX_THAT_MIXES = "2.1.1"


def host_launcher(case: Case) -> Iterator[Diagnostic]:
    item, stated = case.image.find("openmpi"), case.host_version("openmpi")
    runtime = case.host.runtime if case.host else None
    if not item or not item.version or not stated or runtime not in ("apptainer", None):
        return
    if not versions.same(item.version, stated):
        message = (
            f"the image has {held(item)} and {case.the_host} has {stated}: if the host's mpirun "
            "starts the ranks, only equal versions are sure to work"
        )
        same = case.fix("write `openmpi: host`", f"install {stated}")
        fix = f"{same}, or start the ranks with `srun --mpi=pmix`"
        yield warning("mpi-host", message, item.location, case.at("openmpi"), help=fix)


def _pmix_of(mpi: Item, case: Case) -> str | None:
    if own := case.image.find("pmix"):
        return own.version
    embedded = catalog.component("openmpi")["embedded_pmix"] if mpi.route == "source" else {}
    fitting = (v for span, v in embedded.items() if versions.within(mpi.version or "0", span))
    return next(fitting, None)


def host_pmix(case: Case) -> Iterator[Diagnostic]:
    item, stated = case.image.find("pmix", "openmpi"), case.host_version("pmix")
    if not item or (case.host and case.host.runtime == "kubernetes"):
        return
    at, own = (item.location, case.at("pmix")), _pmix_of(item, case)
    fix = "start the ranks with mpirun, or give the host's Slurm a current PMIx"
    if case.stated("pmix") == ABSENT and item.route != "base":
        message = f"{case.the_host} has no PMIx, so `srun` cannot start the ranks of {named(item)}"
        yield about("pmix", warning("pmix-host", message, *at, help=fix))
    elif not stated or (own and versions.same(own, stated)):
        return
    elif not all(versions.at_least(v, _FIRST_PMIX_THAT_MIXES) for v in (stated, own or stated)):
        message = (
            f"{case.the_host} has PMIx {stated} and the image {own or 'another'}: releases mix "
            f"only from {_FIRST_PMIX_THAT_MIXES} on"
        )
        yield about("pmix", warning("pmix-host", message, *at, help=fix))
    elif own and versions.key(own)[0] != versions.key(stated)[0]:
        message = f"the image's PMIx {own} is expected to work with the {stated} of {case.the_host}"
        fix = "if ranks do not start, set PMIX_MCA_psec=native and PMIX_MCA_gds=hash"
        yield about("pmix", note("pmix-host", message, *at, help=fix))


def second_mpi(case: Case) -> Iterator[Diagnostic]:
    image = case.image
    own = next(
        (i for i in map(image.find, ("openmpi", "mpich")) if i and i.route != "system"), None
    )
    packages = packages_of(image, "openmpi") + packages_of(image, "mpich")
    if own and packages:
        message = f"`{packages[0].text}` installs a second MPI beside {held(own)}"
        fix = "remove the package, or programs may be built with one and run with the other"
        found = warning("two-mpi-stacks", message, packages[0].location, own.location, help=fix)
        yield about(own.name, found)


def mpich_beside_the_bases(case: Case) -> Iterator[Diagnostic]:
    own, kept = case.image.find("mpich"), case.image.find("openmpi")
    if own and kept and kept.route == "base" and own.route == "source":
        message = f"{named(own)} comes beside {held(kept)}, which the base's programs still load"
        fix = "use the base's Open MPI, or a base without one"
        yield about(
            own.name, warning("two-mpi-stacks", message, own.location, kept.location, help=fix)
        )


RULES = [mpich_beside_the_bases, host_launcher, host_pmix, second_mpi]
