from stackc.inspect.log.signatures.signature import Weight, signature

_CHECKED = "Out of bounds values"
SIGNATURES = (
    signature(
        "wrong-result", Weight.FATAL, _CHECKED, _CHECKED + r" *: (\d+) FAILED",
        "nccl-tests found wrong values in its results: {0}",
        "run it on single nodes, and with NCCL_NET_GDR_LEVEL=LOC, to see which part spoils them",
    ),
    signature("job-smoke", Weight.FINISHED, _CHECKED, _CHECKED + r" *: 0 OK", "", ""),
)  # fmt: skip
