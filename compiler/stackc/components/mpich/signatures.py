from stackc.inspect.log.signatures.signature import Weight, end, unexplained

SIGNATURES = (
    end(
        "BAD TERMINATION OF ONE OF|application called MPI_Abort", "",
        "an MPI rank has failed", "read that rank's output above it",
    ),
    unexplained(
        "MPICH", Weight.SYMPTOM, "Fatal error in |MPICH ERROR|MPIDI_",
        r"(?=Fatal error in (?:P?MPI|internal)_|MPICH ERROR|MPIDI_\w+\(\d+\)\.*: \S)",
    ),
    unexplained("MPICH", Weight.REMARK, "MPICH WARNING|MPICH Warning", r"MPICH W\w+:?"),
)  # fmt: skip
