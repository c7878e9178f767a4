"""What `--by` names: a part that every audit has, or a column of the data."""

from collections.abc import Sequence

from casekit.corpus.corpus import Column, Corpus
from casekit.corpus.load import source_columns
from casekit.errors import InputError

BUILT_IN = (
    *("class", "native", "parent", "top-level", "level"),
    *("group", "period", "split", "coder"),
    *("house-rule", "policy", "invalid-code"),
)


def further_columns(corpus: Corpus, by: Sequence[str]) -> dict[str, Column]:
    """A built-in part needs no column, but a column that has its name still counts."""
    columns: dict[str, Column] = {}
    for name in [by] if isinstance(by, str) else dict.fromkeys(by):
        try:
            columns |= source_columns(corpus, [name])
        except InputError:
            if name not in BUILT_IN:
                raise
    return columns
