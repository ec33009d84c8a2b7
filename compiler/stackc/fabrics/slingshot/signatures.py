"""Failures of libfabric's cxi provider."""

from stackc.inspect.log.signatures.signature import Weight, signature

_CODE = "slingshot-error"
SIGNATURES = (
    signature(
        _CODE, Weight.FABRIC, "rgroup and vni|cxip_gen_auth_key failed|fabric access domain",
        r"rgroup and vni|cxip_gen_auth_key failed|fabric access domain\. RC: -38",
        "the job has no VNI, without which Slingshot opens no domain",
        "let the SLINGSHOT_ variables into the container; on one node, give srun "
        "--network=single_node_vni",
    ),
    signature(
        _CODE, Weight.FATAL, "LE resources not recovered|Receive LE resources exhausted", "",
        "the adapter ran out of entries for matching messages",
        "set FI_CXI_RX_MATCH_MODE to hybrid or software",
    ),
    signature(
        "shs-driver", Weight.SYMPTOM, "Failed to allocate CP", "",
        "libcxi got no communication profile, perhaps because it is newer than the host's driver",
        "state the host's `shs`, and write `libcxi: host`",
    ),
    signature(
        _CODE, Weight.SYMPTOM, "cxil_map", r"cxil_map.{0,20}(?:error|failed)",
        "the adapter could not map memory",
        "check the limit on locked memory, and try FI_MR_CACHE_MONITOR=userfaultfd",
    ),
)  # fmt: skip
