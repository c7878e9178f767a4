from hypothesis import example, given
from hypothesis import strategies as st

from casekit.corpus.keys import is_among

KEYS = st.lists(st.integers(-(2**63), 2**63 - 1))


@given(KEYS, KEYS, KEYS)
@example([2**62], [], [2**62 + 1])  # which are one number as floats
def test_keys_are_found_exactly(ours, shared, theirs):
    keys, others = ours + shared, shared + theirs
    assert is_among(keys, others).tolist() == [key in others for key in keys]
