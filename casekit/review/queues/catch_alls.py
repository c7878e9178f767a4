"""The rows that need a class, and that nobody has sorted."""

from collections.abc import Collection, Iterator, Sequence

import numpy as np
import pandas as pd

from casekit.corpus.corpus import Status
from casekit.corpus.keys import is_among
from casekit.corpus.masking import mask
from casekit.errors import counted
from casekit.evidence.class_changes import unplaced_rows
from casekit.evidence.evidence import Evidence
from casekit.evidence.suggestions import suggestions
from casekit.judges.ballot import TABLE
from casekit.judges.people import UNSORTED
from casekit.review.items import TABLE_ROW, Item
from casekit.review.queues.base import OTHER_CLASSES, Handout, Queue, Standing

# A new fit after each answer would hold up the page. It pays once people have sorted this share of the labels.
_WORTH_A_FIT = 0.1
_MOST_CANDIDATES = 9  # of a split: each has a digit for its key


class SortCatchAlls(Queue):
    """Invalid codes come first. Then blanks and splits, the least certain first, since a model can fill the others.

    Many a catch-all row is rightly there, so of those the ones that surely fit a class come first.
    """

    name = "catch-alls"
    place = 4
    key = "o"
    in_groups = True
    question = "Is there a category that fits?"

    def __init__(self, evidence: Evidence, handout: Handout) -> None:
        super().__init__(evidence, handout)
        corpus = self.corpus
        learns = len(evidence.people.chosen_destinations) >= _WORTH_A_FIT * len(corpus)
        before_answers = evidence.proxy_model
        has_read_these = before_answers.proxy is before_answers.proxy_of_every_text
        model = before_answers.class_model if has_read_these and not learns else None
        self._suggested = suggested = suggestions(evidence, model=model)
        self._is_filled = corpus.filled_by_model >= 0
        status = corpus.status[suggested.rows]
        is_catch_all = status == Status.CATCH_ALL
        self._proposes = ~is_catch_all | suggested.clearly_fit | self._is_filled[suggested.rows]
        self.proposed = np.where(self._proposes, self._first_choices(), -1)  # for each row that needs a class
        in_the_table = [answer for answer in evidence.people.reviews if answer.why in (TABLE, TABLE_ROW)]
        classes = {label for label in {own.label for own in in_the_table} if corpus.rubric.find(str(label)) >= 0}
        self._answered_here += [answer for answer in in_the_table if answer.label not in classes]
        within_its_kind = np.where(is_catch_all, -1, 1) * suggested.p_right[:, 0] * self._proposes
        rows = suggested.rows[np.lexsort((within_its_kind, is_catch_all, status != Status.INVALID_CODE))]
        rows = rows[evidence.people.sorted_into[rows] == UNSORTED]
        filed = pd.DataFrame({"text": corpus.source_keys[rows], "label": corpus.texts["label"].array[rows]})
        self._rows = rows[~filed.duplicated().to_numpy()]
        self._must_go_on = bool(((corpus.status[rows] != Status.CATCH_ALL) | self._is_filled[rows]).any())
        self._returned = [
            unplaced for unplaced in unplaced_rows(evidence) if corpus.status[unplaced.row] != Status.AUDITED
        ]
        self.left = f"{counted(len(rows), 'row is', 'rows are')} left to sort."

        catch_alls = corpus.texts["label"][corpus.status == Status.CATCH_ALL].value_counts().index[:3]
        kinds = [f"“{name}”" for name in catch_alls]
        self.title = f"Sort {kinds[0]}" if kinds else "Sort invalid codes"
        kinds += ["a code that is not on the list"] if corpus.invalid_codes else []
        self.purpose = f"These rows are filed under {' or '.join(kinds)}. Move each that has a better category."
        if np.isin(status, [Status.NO_LABEL, Status.SPLIT]).any():
            self.title = "Sort"
            others = f", or are filed under {' or '.join(kinds)}" if kinds else ""
            self.purpose = f"These rows have no category{others}. Give each the one that fits."

    @property
    def applies(self) -> bool:
        return bool(len(self.corpus.needing_a_class))

    def standing(self, changed_texts: Collection[int]) -> Standing:
        """Only among catch-all rows is there a good place to stop."""
        finished, said = Standing(False) if self._must_go_on else super().standing(changed_texts)
        return Standing(finished, f"{said or self.purpose} {self.left}")

    def items(self, skip: Collection[int] = (), reviewer: str | None = None) -> Iterator[Item]:
        yield from self._returning(skip)
        yield from (self.item([row]) for row in self._rows if int(self.corpus.source_keys[row]) not in skip)

    def groups(self, skip: Collection[int] = ()) -> Iterator[Item]:
        """Rows that have the same label, suggestion and remark."""
        yield from self._returning(skip)
        corpus = self.corpus
        rows = self._rows[~is_among(corpus.source_keys[self._rows], list(skip))]
        texts = corpus.texts
        split = np.where(corpus.status[rows] == Status.SPLIT, texts.get("native", texts["label"]).array[rows], "")
        alike = [texts["label"].array[rows], self.proposed[rows - len(corpus)], split, self._is_filled[rows]]
        for _, members in pd.Series(rows).groupby(alike, sort=False):
            yield self.item(members.tolist())

    def _first_choices(self) -> np.ndarray:
        """A row of a split goes to one of its candidates."""
        first = self._suggested.classes[:, 0].copy()
        for row in np.flatnonzero(self.corpus.status == Status.SPLIT).tolist():
            first[row - len(self.corpus)] = self._likeliest(row)[0]
        return first

    def _likeliest(self, row: int) -> list[int]:
        candidates = self._candidates(row)
        classes = self._suggested.classes[row - len(self.corpus)].tolist()
        return [k for k in classes if not candidates or k in candidates] + candidates

    def _candidates(self, row: int) -> list[int]:
        matrix = self.corpus.candidates
        return matrix.indices[matrix.indptr[row] : matrix.indptr[row + 1]].tolist()

    def item(self, rows: Sequence[int], label: str | None = None, suggested: int = -1) -> Item:
        """Its own label is no choice: another key keeps that."""
        row = rows[0]
        corpus = self.corpus
        if corpus.status[row] == Status.AUDITED:  # it has been moved since
            return super().item(rows, label, suggested)
        candidates = self._candidates(row)
        likeliest = self._likeliest(row)
        item = super().item(rows, label, self.proposed[row - len(corpus)] if suggested < 0 else suggested)
        choices = dict.fromkeys([*item.choices, *(corpus.rubric.names[k] for k in likeliest)])
        remarks = ["This code is not on the list."] if corpus.status[row] == Status.INVALID_CODE else []
        remarks += [self._about_its_split(row, candidates)] if candidates else []
        remarks += ["A model has put its suggestion in the file."] if self._is_filled[row] else []
        return item._replace(
            choices=[name for name in choices if name != item.label][
                : max(OTHER_CLASSES, min(len(candidates), _MOST_CANDIDATES))
            ],
            remark=" ".join(remarks),
        )

    def _about_its_split(self, row: int, candidates: Sequence[int]) -> str:
        """A sheet has no keys for its choices, so they are named here."""
        category = mask(self.corpus.texts["native"].iloc[row : row + 1]).iloc[0]
        titles = [f"“{self.corpus.rubric.titles[k]}”" for k in candidates[:_MOST_CANDIDATES]]
        titles += [f"{len(candidates) - len(titles)} more"] if len(candidates) > len(titles) else []
        return f"It was filed under “{category}”, which is now {', '.join(titles[:-1])} or {titles[-1]}."
