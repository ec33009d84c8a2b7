import pytest

from stackc import versions


@pytest.mark.parametrize(
    ("subject", "typed", "read"),
    [
        ("nccl", "v2.18.5-1", "2.18.5"),
        ("nccl", "2.21.5-1+cuda12.4", "2.21.5"),
        ("aws_ofi_nccl", "v1.7.3-aws", "1.7.3"),
        ("doca_ofed", "2.10", "2.10"),
        ("ofed", "24.10", "24.10"),
        ("ofed", "MLNX_OFED_LINUX-5.8-3.0.7.0:", "5.8-3.0.7.0"),
        ("ofed", "MLNX_OFED_LINUX-4.4-2.0.7.0 (OFED-4.4-2.0.7):", "4.4-2.0.7.0"),
        ("ofed", "OFED-internal-25.01-0.6.0:", "25.01-0.6.0"),
        ("libfabric", "1.22.0amzn4.0", "1.22.0amzn4.0"),
        ("ucx", "latest", None),
        ("ucx", "1.2; reboot", None),
    ],
)
def test_normalise(subject, typed, read):
    assert versions.normalise(subject, typed) == read


def test_comparison_is_by_number_on_the_fields_that_both_state():
    assert versions.same("2.4", "2.4.4")
    assert not versions.same("2.1", "2.10")
    assert versions.compare("5.8-3.0.7.0", "23.04") == -1
    assert versions.compare("2.10", "2.9.1") == 1
