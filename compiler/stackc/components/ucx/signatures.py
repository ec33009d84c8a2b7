from stackc.inspect.log.signatures.runtime import ENLARGE_SHM
from stackc.inspect.log.signatures.signature import Weight, remark, signature, unexplained

SIGNATURES = (
    signature(
        "shared-memory", Weight.FATAL, "Not enough memory to write total of", "",
        "/dev/shm is too small for UCX",
        ENLARGE_SHM,
    ),
    signature(
        "user-namespace", Weight.FATAL, "process_vm_|file_name=/proc/",
        r"(?:process_vm_(?:read|write)v\(|open\(file_name=/proc/\d+/fd/).*"
        r"(?:Operation not permitted|Permission denied)",
        "ranks on one node may not read each other's memory, as in user namespaces of their own",
        "set UCX_TLS=^cma and UCX_POSIX_USE_PROC_LINK=n",
    ),
    signature(
        "ucx-transport", Weight.SYMPTOM, " transport to ",
        r"UCX +ERROR +no (.{1,40}) transport to", "UCX has no {0} transport to another rank",
        "give the container the fabric's devices, and check UCX_TLS and UCX_NET_DEVICES; on a "
        "cluster without a fabric, write `job: {allow_tcp: true}`",
    ),
    signature(
        "ucx-transport", Weight.REMARK, "not available, please use",
        r"((?:network device|transport)s? .{1,200}) (?:is|are) not available, please use",
        "UCX was told to use the {0}, which it does not find here",
        "check UCX_NET_DEVICES and UCX_TLS, and that the container has the devices",
    ),
    signature(
        "library-version", Weight.REMARK, "UCP API version is incompatible|UCP version is incomp",
        "", "the UCX that was loaded is older than the one that the program was built with",
        "put the newer first on LD_LIBRARY_PATH",
    ),
    remark("unused env", r"UCX +WARN +unused env\w* variables?: (.{1,200})", "UCX ignores {0}"),
    unexplained("UCX", Weight.SYMPTOM, "UCX  ERROR|UCX ERROR|UCX  FATAL", "UCX +(?:ERROR|FATAL)"),
    unexplained("UCX", Weight.REMARK, "UCX  WARN|UCX WARN", "UCX +WARN"),
    unexplained("UCC", Weight.SYMPTOM, "UCC  ERROR|UCC ERROR", "UCC +ERROR"),
)  # fmt: skip
