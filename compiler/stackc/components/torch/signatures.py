from stackc.inspect.log.signatures.runtime import ENLARGE_SHM
from stackc.inspect.log.signatures.signature import Weight, signature

SIGNATURES = (
    signature(
        "shared-memory", Weight.FATAL, "insufficient shared memory|out of shared memory", "",
        "/dev/shm is too small for torch's data loaders",
        ENLARGE_SHM,
    ),
)  # fmt: skip
