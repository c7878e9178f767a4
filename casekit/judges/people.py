"""People as judges: their stored answers, laid over rows."""

import json
from collections.abc import Sequence
from functools import cached_property

import numpy as np
import pandas as pd

from casekit.analysis.answers import Answers, State, set_matrix
from casekit.analysis.sets import at, one_hot, only_rows
from casekit.analysis.votes import Votes, count_votes
from casekit.corpus.corpus import Corpus
from casekit.store.store import Review
from casekit.tables.names import fold

STAYS, UNSORTED = -1, -2


class People:
    """Stored answers, read under today's rubric.

    An answer settles a row if the row's label was among the classes that the reviewer chose from. So a new class
    leaves the answers on all other rows in force. `keys` are texts' source keys, and `labels` their classes.
    """

    def __init__(self, reviews: Sequence[Review], corpus: Corpus) -> None:
        self._corpus, rubric = corpus, corpus.rubric

        def classes(cell: str) -> list[int]:
            return [k for k in map(rubric.find, json.loads(cell) or []) if k >= 0]

        table = pd.DataFrame(reviews, columns=Review._fields).astype({"text": np.int64, "blind": bool})
        table["choice"], choices = pd.factorize(table["labels"])
        table["offer"], offers = pd.factorize(table["offered"])
        self._table = table.assign(told=table["labels"] != "null").rename_axis("order").reset_index()
        self._chosen = set_matrix([*map(classes, choices), []], len(rubric.classes))
        self._offered = set_matrix([*map(classes, offers)], len(rubric.classes))

    def __len__(self) -> int:
        return len(self._table)

    @cached_property
    def reviewers(self) -> list[Answers]:
        """Each one's answers on today's labels."""
        return self.answers(*self._today()) if self else []

    @cached_property
    def blind_sets(self) -> list[Answers]:
        """Of those, the ones that are whole sets, given without seeing the label."""
        return self.answers(*self._today(), sets_only=True) if self else []

    @cached_property
    def votes(self) -> Votes:
        return count_votes(self.reviewers, self._corpus.labels.code, len(self._corpus.rubric.classes))

    def _today(self) -> tuple[np.ndarray, np.ndarray]:
        return self._corpus.labels.spread(self._corpus.source_keys), self._corpus.labels.code

    def answers(self, keys: np.ndarray, labels: np.ndarray, sets_only: bool = False) -> list[Answers]:
        """Each reviewer's latest answer that settles each row. "Cannot tell" is unsure of the label.

        With `sets_only`, just the blind answers that name every acceptable class.
        """
        matches, people = self._matches(keys, labels), []
        if sets_only:
            matches = matches[matches["blind"] & matches["told"]]
        for reviewer, theirs in matches.groupby("reviewer", sort=False):
            latest = theirs.sort_values(["settles", "order"]).drop_duplicates("row", keep="last")
            settled = latest[latest["settles"]]
            state, choice = np.zeros(len(labels), dtype=np.int8), np.full(len(labels), self._chosen.shape[0] - 1)
            state[latest["row"]] = np.where(latest["settles"], State.ANSWERED, State.OFF_LIST)
            choice[settled["row"]] = settled["choice"]
            untold = np.zeros(len(labels), dtype=bool)
            untold[settled["row"][~settled["told"]]] = True
            unsure = only_rows(one_hot(labels.clip(0), self._chosen.shape[1]), untold)
            people.append(Answers(str(reviewer), "human", state, self._chosen[choice], unsure))
        return people

    def picked(self, keys: np.ndarray, labels: np.ndarray) -> np.ndarray:
        """For a row that was first answered in the fix queue, the share of blind answers before that; else NaN."""
        matches = self._matches(keys, labels).sort_values("order").drop_duplicates("row")
        blind_order = np.unique(matches.loc[matches["blind"], "order"])
        first = matches[~matches["blind"]].set_index("row")["order"]
        picked = np.full(len(labels), np.nan)
        picked[first.index] = np.searchsorted(blind_order, first) / max(1, len(blind_order))
        return picked

    @cached_property
    def sorted_into(self) -> np.ndarray:
        """For each text, the class that was last chosen for it as a catch-all; or STAYS, or UNSORTED.

        A decision on the same text under another label says nothing of this row.
        """
        corpus, into = self._corpus, np.full(len(self._corpus.texts), UNSORTED)
        if not self or not len(rows := corpus.catch_alls):
            return into
        decisions = self._table[~self._table["blind"]]
        decisions = decisions.assign(shown=[fold(json.loads(offer)[0]) for offer in decisions["offered"]])
        latest = decisions.drop_duplicates(["text", "shown"], keep="last")
        chosen = self._chosen[latest["choice"].to_numpy()]
        first = np.where(np.diff(chosen.indptr) > 0, np.append(chosen.indices, 0)[chosen.indptr[:-1]], STAYS)
        choice = dict(zip(zip(latest["text"], latest["shown"], strict=True), first, strict=True))
        labels = corpus.texts["label"].iloc[rows]
        filed = zip(corpus.source_keys[rows].tolist(), labels.map(fold), strict=True)
        into[rows] = [choice.get(text_and_label, UNSORTED) for text_and_label in filed]
        into[rows[(into[rows] == corpus.rubric.codes(labels))]] = STAYS
        return into

    def set_aside(self, keys: np.ndarray, labels: np.ndarray) -> dict[str, int]:
        """How many of the answers given for this corpus settle none of these labels and sort no catch-all, and why."""
        corpus = self._corpus
        ours = self._table[self._table["owner"].isna() | (self._table["owner"] == corpus.owner)]
        ours = ours[ours["blind"] | ~ours["text"].isin(corpus.source_keys[corpus.catch_alls])]
        matches = self._matches(keys, labels)
        used = pd.MultiIndex.from_frame(matches.loc[matches["settles"], ["reviewer", "text"]])
        every = pd.MultiIndex.from_frame(ours[["reviewer", "text"]]).unique()
        present = np.isin(every[~every.isin(used)].get_level_values("text"), keys)
        counts = {"label_not_offered": int(present.sum()), "text_gone": int((~present).sum())}
        return {reason: count for reason, count in counts.items() if count}

    def _matches(self, keys: np.ndarray, labels: np.ndarray) -> pd.DataFrame:
        """A line for each answer and each row that has its text. Answers on another rubric altogether have none."""
        table = self._table[np.diff(self._offered.indptr)[self._table["offer"]] > 0]
        rows = pd.DataFrame({"text": keys})[np.isin(keys, table["text"])]
        matches = table.merge(rows.rename_axis("row").reset_index(), on="text")
        if matches.empty:
            return matches.assign(settles=False)
        matches["settles"] = at(self._offered[matches["offer"].to_numpy()], labels[matches["row"]]) > 0
        # A decision on one label says nothing of a copy of the text that is filed elsewhere.
        return matches[matches["settles"] | matches["blind"]]
