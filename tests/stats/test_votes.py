"""How the judges' sets become a verdict."""

from hypothesis import given
from hypothesis import strategies as st

from tests.support.studies import recorded_study

SETS = st.none() | st.sets(st.integers(0, 3))


@given(st.lists(st.tuples(st.integers(0, 3), SETS, SETS, SETS), min_size=1, max_size=8))
def test_verdicts_follow_the_definition(odd):
    easy = [(k % 4, {k % 4}, {k % 4}, {k % 4}) for k in range(100)]  # these keep the judges certified
    labels, a, b, c = zip(*odd, *easy, strict=True)
    rows = recorded_study(labels, 4, a=a, b=b, c=c).rows()
    for (label, *sets), row in zip(odd, rows.to_dict("records"), strict=False):
        answered = [s for s in sets if s is not None]
        yes = sum(label in s for s in answered)
        expected = "supported" if yes > len(answered) / 2 else "unsupported" if yes < len(answered) / 2 else "undecided"
        assert row["verdict"] == (expected if answered else "unjudged")
        consensus = [f"c{k}" for k in range(4) if sum(k in s for s in answered) > len(answered) / 2]
        assert row["acceptable"] == (consensus if answered else None)
