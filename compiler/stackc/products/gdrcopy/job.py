"""Getting /dev/gdrdrv into a pod. Apptainer and enroot bring it in unasked.

A hostPath volume would not do, since only a privileged pod may open a device that comes that way.
NVIDIA's container toolkit adds it when it sees the variable (NVIDIA/gdrcopy#291).
"""

from collections.abc import Iterator

from stackc.model.host import ABSENT
from stackc.sdk.job import Job, Needs

_VARIABLE = "NVIDIA_GDRCOPY"
_CHECK = (
    "[ -w /dev/gdrdrv ] ||",
    '    echo "$(uname -n): the pod lacks /dev/gdrdrv, so gdrcopy goes unused;" \\',
    '        "load gdrdrv, and give NVIDIA\'s device plugin GDRCOPY_ENABLED=true" >&2',
)


def pod_needs(job: Job) -> Iterator[Needs]:
    item, stated = job.image.find("gdrcopy"), job.machine.stated("gdrcopy")
    if not (job.kind and job.platform and item) or stated == ABSENT:
        return
    value = own.literal if (own := job.own_variables.get(_VARIABLE)) else "enabled"
    is_expected = value == "enabled" and (stated or not job.image.came_with_base(item))
    yield Needs(pod_env={_VARIABLE: value}, check_lines=_CHECK if is_expected else ())
