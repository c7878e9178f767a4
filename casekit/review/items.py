"""What is put before a reviewer, on the page or on a sheet, and the answers that come of it."""

from collections.abc import Sequence
from typing import NamedTuple

from casekit.corpus.corpus import Corpus
from casekit.store.log import FITS, RULE, Answer, LineUp
from casekit.tables.names import fold

TABLE_ROW = "table-row"  # the `why` of a decision on one row of the table


class Item(NamedTuple):
    """One question, about one or more `rows` of `corpus.texts`. `texts` has their source keys, and `shown` their own.

    A blind item has a `lineup`. Any other shows its `label`, which is one of the row's `labels`. One key keeps
    those, and another takes the `proposal` in their place. Several rows are a group, for the table.
    """

    queue: str
    rows: Sequence[int]
    texts: Sequence[int]
    shown: Sequence[int | None]
    choices: Sequence[str]
    lineup: LineUp | None = None
    label: str | None = None
    labels: Sequence[str] = ()
    suggested: str | None = None
    proposal: Sequence[str] | None = None
    moved_to: Sequence[str] | None = None  # by an answer that stands. One key then keeps these, and not the `labels`
    remark: str = ""
    new_class: str | None = None  # a name to start from, if the rows may need a class of their own

    def reviews(
        self,
        reviewer: str,
        accepted: Sequence[str] | None,
        corpus: Corpus,
        step: str | None = None,
        by_rule: bool = False,
    ) -> list[Answer]:
        """`accepted` is None for "cannot tell".

        A blind answer speaks of all its choices. A decision speaks only of the row's labels and of what it accepts.
        One that keeps its label says why: `by_rule`, or else because it fits.
        """
        asked = self.choices if self.label is None or self.lineup else self.labels
        seen = tuple(dict.fromkeys([*asked, *(accepted or ())]))
        chosen = None if accepted is None else tuple(accepted)
        answer = Answer(reviewer, 0, chosen, seen, self.label, self.queue, corpus.dataset_id, step, self.lineup)
        answer = answer._replace(class_list=tuple(corpus.rubric.names))
        if self.label in (accepted or ()):
            answer = answer._replace(reason=RULE if by_rule else FITS)
        return [
            answer._replace(text=text, wording=None if shown is None else str(shown))
            for text, shown in zip(self.texts, self.shown, strict=True)
        ]


def known_as(name: str, earlier: Sequence[str]) -> str:
    """The reviewer's name as it was first spelt."""
    return next((ours for ours in earlier if fold(ours) == fold(name)), name.strip())
