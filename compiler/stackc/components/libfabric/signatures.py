from stackc.inspect.log.signatures.signature import Weight, signature, unexplained

SIGNATURES = (
    signature(
        "device-missing", Weight.CLUE, "fi_getinfo: -61", "",
        "libfabric has no such provider, or the provider sees no device",
        "add `fabric: host` to the spec, and give the container the fabric's devices",
    ),
    # Each provider that it tries and passes over warns, so a warning alone proves nothing.
    unexplained("libfabric", Weight.REMARK, "<warn>", r"libfabric:.*<warn>"),
)  # fmt: skip
