from stackc.inspect.log.signatures.signature import Weight, signature, unexplained

_CODE = "nvshmem-transport"
SIGNATURES = (
    signature(
        "two-nvshmems", Weight.FATAL, "does not match with NVSHMEM host library", "",
        "the program was built with one NVSHMEM and has loaded a second, such as torch's wheel",
        "keep one release: write `nvshmem: auto`, and rebuild the program",
    ),
    signature(
        "peer-memory", Weight.SUSPECT, "neither nv_peer_mem, or nvidia_peermem", "",
        "NVSHMEM found no peer memory module", "load nvidia-peermem on the host",
    ),
    signature(
        _CODE, Weight.DOUBT, "init failed for transport: IBGDA|cudaHostRegister with IoMemory", "",
        "NVSHMEM could not start IBGDA, which DeepEP needs between nodes",
        "have the driver loaded with PeerMappingOverride=1, or give the container /dev/gdrdrv",
    ),
    signature(
        _CODE, Weight.SYMPTOM, "initialize any transports|building transport map|is not accessible",
        r"Unable to initialize any transports|building transport map failed"
        r"|Peer GPU \d+ is not accessible",
        "NVSHMEM has no transport to some of the GPUs",
        "give the container the fabric's devices, and check NVSHMEM_REMOTE_TRANSPORT",
    ),
    unexplained("NVSHMEM", Weight.DOUBT, ": non-zero status: ", r":\d+: (?=non-zero status: )"),
    unexplained("NVSHMEM", Weight.DOUBT, ": NULL value ", r":\d+: NULL value"),
    # Most of its warnings do not name it.
    unexplained(
        "NVSHMEM", Weight.REMARK, "NVSHMEM WARN|WARN: ",
        r"(?:NVSHMEM WARN|\bWARN:(?=.*(?i:nvshmem|transport|ibgda|gdrcopy|\b(?:dci|dct|nic)\b)))",
    ),
)  # fmt: skip
