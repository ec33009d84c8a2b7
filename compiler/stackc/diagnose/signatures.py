"""The lines by which known failures show. Where two fit a line, the first counts.

The wording is that of NCCL 2.7 to 2.30, aws-ofi-nccl, rdma-core, Open MPI 4 and 5, OpenPMIx and
DeepSpeed in their sources, and of libcudart and glibc's loader in their binaries. torch's and
nvidia-container-cli's is as public reports quote it.
"""

import re
from dataclasses import dataclass
from enum import Enum, auto

_CUDA_ERROR = (
    "CUDA error|Cuda failure|CUDA failure|cuda runtime error|cudaGetDeviceCount returned"
    "|cuInit failed"
)


class Weight(Enum):
    FATAL = auto()
    SYMPTOM = auto()  # a failure that many others bring with them; told only where none of them is
    FABRIC = auto()  # a failure, unless the log shows that the job did not need what failed
    CLUE = auto()  # healthy jobs print it too; it counts where a job fell back to TCP
    LAUNCH = auto()  # healthy jobs print it too; it counts where the ranks did not start


@dataclass(frozen=True)
class Signature:
    code: str
    weight: Weight
    markers: tuple[str, ...]  # plain text, one of which is in every such line
    pattern: re.Pattern[str]
    cause: str  # `{0}` is the pattern's first group
    fix: str


def _signature(
    code: str, weight: Weight, markers: str, pattern: str, cause: str, fix: str
) -> Signature:
    """`markers` are separated by `|`. Without a pattern, a marker is enough."""
    plain = tuple(markers.split("|"))
    compiled = re.compile(pattern or "|".join(map(re.escape, plain)))
    return Signature(code, weight, plain, compiled, cause, fix)


def _cuda(code: str, number: int, markers: str, cause: str, fix: str) -> Signature:
    """By its text or its name, or by its number where CUDA and an error are named before it."""
    by_number = rf"(?:{_CUDA_ERROR})(?:.*code)?[ :=(]+{number}\b(?!\.\d)"
    markers, pattern = f"{markers}|{_CUDA_ERROR}", f"{markers}|{by_number}"
    return _signature(code, Weight.FATAL, markers, pattern, f"CUDA error {number}: {cause}", fix)


_OLDER_CUDA = "use a base and a torch wheel whose CUDA the driver runs, or update the driver"
_GPU_SUPPORT = "start it with GPU support: `--nv` for Apptainer, `--gpus all` for Docker"
_CUDA = (
    _cuda(
        "driver-too-old", 35,
        "driver version is insufficient|ErrorInsufficientDriver|driver on your system is too old",
        "the driver is too old for the program's CUDA, or the container was given no driver",
        _OLDER_CUDA,
    ),
    _cuda(
        "gpu-arch", 209, "no kernel image is avail|NoKernelImageForDevice|NO_BINARY_FOR_GPU",
        "the program holds no code for this GPU",
        "add the GPU's architecture to `gpu_archs`, or take a torch wheel that has it",
    ),
    _cuda(
        "ptx-too-new", 222,
        "an unsupported toolchain|UnsupportedPtxVersion|UNSUPPORTED_PTX_VERSION",
        "the PTX comes from a toolkit newer than the driver",
        "build machine code for the host's GPU, use an older CUDA, or update the driver",
    ),
    _cuda(
        "stale-compat", 803,
        "unsupported display driver|SystemDriverMismatch|SYSTEM_DRIVER_MISMATCH",
        "the libcuda that was loaded does not belong to the host's kernel driver",
        "take /usr/local/cuda/compat off LD_LIBRARY_PATH and ld.so.conf; after a driver "
        "upgrade, reboot the node",
    ),
    _cuda(
        "forward-compat", 804,
        "compatibility was attempted on non|CompatNotSupportedOnDevice|COMPAT_NOT_SUPPORTED",
        "the image's CUDA is newer than the driver, and this GPU has no forward compatibility",
        _OLDER_CUDA,
    ),
    _cuda(
        "cuda-stub", 34, "driver is a stub library|ErrorStubLibrary|ERROR_STUB_LIBRARY",
        "the toolkit's stub was loaded in place of the host's libcuda",
        "take the `stubs` folder off LD_LIBRARY_PATH and ld.so.conf",
    ),
    _signature(
        "cuda-stub", Weight.FATAL, "file too short", r"libcuda\.so[.\d]*: file too short",
        "the image's libcuda is an empty file",
        "start the container with GPU support; build the image without it",
    ),
    _signature(
        "device-missing", Weight.FATAL, "RuntimeError: Found no NVIDIA driver", "",
        "the container was not given the host's GPU driver", _GPU_SUPPORT,
    ),
    _signature(
        "cuda-require", Weight.FATAL, "requirement error: unsat",
        r"unsatisfied condition: ([\w.<>=\\ ]+)",
        "the container did not start: its NVIDIA_REQUIRE_CUDA asks for {0}", _OLDER_CUDA,
    ),
    _signature(
        "torch-gpu", Weight.FATAL, "not compatible with the current PyTorch",
        r"(sm_\d+) is not compatible", "the torch wheel has no code for this GPU, {0}",
        "write `torch: auto`",
    ),
)  # fmt: skip

# NCCL reports a plugin that does not load at level INFO, and goes on.
_PLUGIN = r"NET/Plugin ?: .*?"
_FABRIC = (
    _signature(
        "plugin-libfabric", Weight.FABRIC, "NET/Plugin", _PLUGIN + r"(FABRIC_[\d.]+)' not found",
        "NCCL's network plugin did not load: it needs {0}, of a newer libfabric than it found",
        "write `aws_ofi_nccl: auto`, and put EFA's libfabric first on LD_LIBRARY_PATH",
    ),
    _signature(
        "efa-rdma-core", Weight.FABRIC, "NET/Plugin", _PLUGIN + r"`(EFA_[\d.]+)' not found",
        "NCCL's network plugin did not load: the image's libefa lacks {0}",
        "run the EFA installer in the final image, so that its rdma-core is there",
    ),
    _signature(
        "two-verbs-stacks", Weight.FABRIC, "IBVERBS_PRIVATE_", r"(IBVERBS_PRIVATE_\d+)' not found",
        "a verbs provider met the libibverbs of another build, which lacks {0}",
        "keep one set of verbs libraries in the image, and bind none in from the host",
    ),
    _signature(
        "nccl-plugin", Weight.FABRIC, "NET/Plugin",
        _PLUGIN + r"(version `[^']+' not found|undefined symbol: \w+"
        r"|(?<![\w.+-])(?!libnccl-net)lib[\w.+-]+: cannot open shared object file)",
        "NCCL's network plugin did not load: {0}",
        "build the plugin in this image, and put the libraries that it needs on LD_LIBRARY_PATH",
    ),
    _signature(
        "nccl-plugin", Weight.FABRIC, "NET/OFI",
        r"NET/OFI (?:aws-ofi-nccl initialization failed|Initializing plugin failed"
        r"|Couldn't find any optimal provider|Unable to find a protocol that worked)",
        "aws-ofi-nccl loaded but did not start, most often because libfabric sees no EFA device",
        "give the container /dev/infiniband, and try `fi_info -p efa` in it",
    ),
    _signature(
        "peer-memory", Weight.FABRIC, "NET/OFI", "GDR disabled on GDR-supported instance",
        "aws-ofi-nccl found no GPUDirect RDMA on an instance type that needs it",
        "install the EFA driver on the host with an installer that knows its GPU driver",
    ),
    _signature(
        "verbs-missing", Weight.FABRIC, "Failed to open libibverbs", "",
        "the image has no libibverbs, so NCCL cannot use InfiniBand or RoCE",
        "add `fabric: host` to the spec",
    ),
    _signature(
        "verbs-provider", Weight.FABRIC, "libibverbs: ",
        r"couldn't load driver '(?:[^']*/)?(?:lib)?(mlx[45]|efa|bnxt_re|irdma|hfi1verbs)\b",
        "libibverbs could not load its {0} provider",
        "add `fabric: host` to the spec, and do not bind the host's /etc/libibverbs.d",
    ),
    _signature(
        "verbs-provider", Weight.FABRIC, "libibverbs: ",
        "no userspace device-specific driver found|couldn't open config directory",
        "libibverbs has no provider for the node's adapter", "add `fabric: host` to the spec",
    ),
    _signature(
        "verbs-mismatch", Weight.FABRIC, "libibverbs: ",
        "does not support the kernel ABI|Fatal: kernel ABI version",
        "the image's verbs provider does not fit the host's kernel driver",
        "add `fabric: host` to the spec",
    ),
    _signature(
        "memlock-limit", Weight.FATAL, "Call to ibv_",
        r"WARN Call to (ibv_(?:reg_mr\w*|create_[cq][qp])) failed"
        r"(?: with error Cannot allocate mem|\s*$)",  # Older releases give no reason.
        "{0} failed, most often because the limit on locked memory is too low",
        "set `ulimit -l unlimited` where the job starts",
    ),
    _signature(
        "fabric-disabled", Weight.CLUE, "NCCL_IB_DISABLE set|NCCL_NET_PLUGIN set",
        r"(NCCL_IB_DISABLE(?= set by environment to [1-9])|NCCL_NET_PLUGIN(?= set .* to none))",
        "{0} keeps NCCL off the fabric", "unset it in the image and in the job",
    ),
    _signature(
        "nccl-plugin", Weight.CLUE, "NET/Plugin",
        r"NET/Plugin ?: (?:No plugin found|Could not find|.*libnccl-net\S*: cannot open shared)",
        "NCCL found no network plugin, which EFA and Slingshot need and InfiniBand does not",
        "on EFA, add `fabric: host` to the spec, and keep the plugin's folder on LD_LIBRARY_PATH",
    ),
    _signature(
        "device-missing", Weight.CLUE, "NET/IB : No device found", "",
        "NCCL found no active InfiniBand or RoCE port, which on EFA is normal",
        "give the container /dev/infiniband and a provider, and check NCCL_IB_HCA and the link",
    ),
    _signature(
        "tcp-fallback", Weight.FATAL, "Error: network |initialize any NET plugin",
        r"WARN (?:Error: network .* not found|Failed to initialize any NET plugin)",
        "NCCL could not start the network that it was told to use, and stopped",
        "run with NCCL_DEBUG=INFO to see why, or `stackc verify` on the node",
    ),
)  # fmt: skip

_PMIX_FIX = "start it with `srun --mpi=pmix`, and set PMIX_MCA_psec=native and PMIX_MCA_gds=hash"
_LAUNCH = (
    _signature(
        "pmix-host", Weight.FATAL, "OMPI was not built with SLURM|No PMIx server was reachable", "",
        "srun did not offer the PMI that this Open MPI was built for",
        "start it with `srun --mpi=pmix`; `srun --mpi=list` shows whether Slurm has it",
    ),
    _signature(
        "pmix-host", Weight.LAUNCH, "Framework: psec", "",
        "the launcher asks for a PMIx security component, usually munge, that the image lacks",
        "set PMIX_MCA_psec=native",
    ),
    _signature(
        "pmix-host", Weight.FATAL, "PMIx_Init failed|pmix_init failed|PMIX ERROR: |OPAL ERROR: ",
        r"PMIx_Init failed|pmix_init failed|OPAL ERROR: .* in file \S*(?:pmix|ext)\w*_client\.c"
        r"|PMIX ERROR: (?:\S*(?:INVALID.CRED|PACK.MISMATCH)|.* in file \S*(?:pmix_client\.c|psec))",
        "a rank could not join the launcher's PMIx server", _PMIX_FIX,
    ),
    _signature(
        "pmix-host", Weight.FATAL, "Cannot create context for mpi/|Invalid MPI type",
        r"(?i)(?:context for mpi/|MPI type ')pmix", "this Slurm has no PMIx plugin that loads",
        "see `srun --mpi=list`, and have Slurm built with PMIx",
    ),
    _signature(
        "mpi-host", Weight.SYMPTOM, "ompi_rte_init failed", "",
        "Open MPI could not reach its launcher, whose version may not fit the image's",
        "write `openmpi: host`, or start it with `srun --mpi=pmix`",
    ),
    _signature(
        "pmix-host", Weight.LAUNCH, "gds_ds12_lock", r"PMIX ERROR: .* in file \S*gds_ds12_lock",
        "PMIx could not use the lock of its shared-memory store", "set PMIX_MCA_gds=hash",
    ),
    # Jobs that run well print a few of these, from PMIx's shared-memory store.
    _signature(
        "pmix-host", Weight.SYMPTOM, "PMIX ERROR: ",
        r"PMIX ERROR: (?!\S*(?:NO.PERMISSIONS|FILE.OPEN))([A-Z_ -]+) in file",
        "PMIx reports {0}: the image's may not fit the launcher's, or a rank has died", _PMIX_FIX,
    ),
    _signature(
        "pmix-host", Weight.SYMPTOM, "An error occurred in MPI_Init", "",
        "MPI_Init failed, perhaps because the rank did not reach the launcher's PMIx",
        _PMIX_FIX,
    ),
)  # fmt: skip

# A library that is optional fails with the same words, in a warning or with `(ignored)`.
_REQUIRED = (
    r"^(?!.*(?:\(ignored\)|Warning|\bWARNING\b|\bDEBUG\b|NCCL INFO"
    r"|Could not load dynamic library)).*?"
)
_PROGRAM = (
    _signature(
        "glibc", Weight.FATAL, "version `GLIBC", _REQUIRED + r"(GLIBC(?:XX)?_[\d.]+)' not found",
        "a program or library needs {0}, and the image's system is older",
        "use a newer base; if the file is the host's, as under /.singularity.d, do not bind it",
    ),
    _signature(
        "device-missing", Weight.FATAL, "libcuda.so.1: cannot open",
        _REQUIRED + r"(?:Error|shared libraries): (libcuda\.so\.1)",
        "the container was not given the host's GPU driver", _GPU_SUPPORT,
    ),
    _signature(
        "library-missing", Weight.FATAL, "cannot open shared object",
        _REQUIRED + r"(?:ImportError|OSError|loading shared libraries): (\S+): cannot open shared",
        "the loader did not find {0}", "add its package, or its folder to LD_LIBRARY_PATH",
    ),
    _signature(
        "library-missing", Weight.FATAL, "' not found (required by",
        _REQUIRED + r"version `([^']+)' not found",
        "a library was found in a build that is too old to have {0}",
        "see with `ldd` which copy is loaded, and put the newer first on LD_LIBRARY_PATH",
    ),
    _signature(
        "torch-nccl", Weight.FATAL, "undefined symbol: nccl", _REQUIRED + r"symbol: (nccl\w+)",
        "the NCCL that was loaded lacks {0}: it is older than the program's own",
        "take the older NCCL off LD_LIBRARY_PATH and LD_PRELOAD",
    ),
    _signature(
        "batch-size", Weight.FATAL, "train_batch_size is not equal",
        r"world_size ?(\d+ != \d+ \* \d+ \* \d+)",
        "DeepSpeed's train_batch_size is not micro batch x accumulation steps x ranks: {0}",
        "give only `train_micro_batch_size_per_gpu`, which fits any number of ranks",
    ),
    _signature(
        "batch-size", Weight.FATAL, "Check batch related param|has to be greater than 0",
        r"AssertionError: Check batch related"
        r"|(?:Train batch size|Micro batch size per gpu|Gradient accumulation steps): -?\d+ has to",
        "DeepSpeed's train_batch_size does not fit the number of ranks",
        "give only `train_micro_batch_size_per_gpu`, which fits any number of ranks",
    ),
    _signature(
        "torch-toolkit", Weight.FATAL, "torch was compiled with",
        r"Installed CUDA version ([\d.]+) .* compiled with ([\d.]+), unable to compile",
        "DeepSpeed cannot build its ops: the toolkit is CUDA {0}, and torch is for {1}",
        "take the torch variant that fits the base",
    ),
)  # fmt: skip

SIGNATURES = (*_FABRIC, *_CUDA, *_LAUNCH, *_PROGRAM)
