import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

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


seeded = settings(derandomize=True, database=None, deadline=None)
fields = st.lists(st.sampled_from([0, 1, 2, 9, 10, 11, 24, 100]), min_size=1, max_size=5)


def dotted(numbers):
    return ".".join(map(str, numbers))


@seeded
@given(fields, fields)
def test_versions_order_as_their_numbers_do(left, right):
    assert (versions.key(dotted(left)) < versions.key(dotted(right))) == (left < right)
    difference = next((a - b for a, b in zip(left, right, strict=False) if a != b), 0)
    assert versions.compare(dotted(left), dotted(right)) == (difference > 0) - (difference < 0)


@seeded
@given(fields, fields)
def test_a_version_is_the_same_as_and_within_each_of_its_beginnings(start, rest):
    short, full = dotted(start), dotted(start + rest)
    assert versions.same(short, full)
    assert versions.same(full, short)
    assert all(versions.within(full, span) for span in (short, f"{short}:", f":{short}"))
    assert not versions.within(dotted([start[0] + 1, *rest]), f":{short}")


@settings(seeded, max_examples=1000)
@given(
    st.sampled_from(["ofed", "mlnx_ofed", "doca_ofed", "nccl", "aws_ofi_nccl", "ucx"]),
    st.sampled_from(["", "v", "V", " ", "MLNX_OFED_LINUX-", "OFED-internal-"]),
    fields,
    st.sampled_from(["", "-1", "-1.1.4.0", "-1+cuda12.4", "-aws", "rc1", "amzn4.0", ":"]),
)
def test_normalising_twice_changes_nothing(subject, prefix, numbers, suffix):
    once = versions.normalise(subject, prefix + dotted(numbers) + suffix)
    assert once is None or versions.normalise(subject, once) == once


@seeded
@given(
    st.sampled_from(["ofed", "doca_ofed", "nccl", "ucx"]),
    st.from_regex(r"\A[1-9][0-9]?\.[0-9]0?\Z"),
)
@example("ofed", "24.10")
@example("ofed", "24.04")
def test_no_zero_is_lost(subject, typed):
    assert versions.normalise(subject, typed) == typed
    assert versions.series(f"{typed}-1.1.4.0") == typed
