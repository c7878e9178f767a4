"""People as judges: their stored answers, laid over labels."""

from collections.abc import Mapping, Sequence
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
    """Stored answers, read under today's rubric and the classes that were `merged` into others.

    An answer settles a label if that class was among those that the reviewer saw. So a new class leaves the answers
    on all other labels in force. In each method, `texts` and `codes` are some labels' source keys and classes.
    """

    def __init__(self, reviews: Sequence[Review], corpus: Corpus, merged: Mapping[str, int] | None = None) -> None:
        self.reviews, self._corpus, self._merged = reviews, corpus, merged or {}
        table = pd.DataFrame(reviews, columns=Review._fields, dtype=object).astype({"text": np.int64})
        table["choice"], choices = pd.factorize(table["accepted"])  # -1 for "cannot tell"
        table["offer"], offers = pd.factorize(table["seen"])
        self._table = table.assign(blind=table["label"].isna()).rename_axis("order").reset_index()
        self._accepted = set_matrix([*map(self._codes, choices), []], len(corpus.rubric.classes))
        self._seen = set_matrix([*map(self._codes, offers)], len(corpus.rubric.classes))

    def __len__(self) -> int:
        return len(self.reviews)

    @cached_property
    def reviewers(self) -> list[Answers]:
        """Each one's answers on today's labels."""
        return self.answers(*self._today())

    @cached_property
    def blind_sets(self) -> list[Answers]:
        """Of those, the ones that are whole sets, given without seeing the label."""
        return self.answers(*self._today(), sets_only=True)

    @cached_property
    def votes(self) -> Votes:
        return count_votes(self.reviewers, self._corpus.labels.code, len(self._corpus.rubric.classes))

    @property
    def blindly_answered_texts(self) -> np.ndarray:
        return self._table["text"][self._table["blind"]].to_numpy()

    def answers(self, texts: np.ndarray, codes: np.ndarray, sets_only: bool = False) -> list[Answers]:
        """Each reviewer's latest answer that settles each label. "Cannot tell" is unsure of it."""
        matches, reviewers = self._settling(texts, codes), []
        if sets_only:
            matches = matches[matches["blind"] & (matches["choice"] >= 0)]
        for reviewer, theirs in matches.groupby("reviewer", sort=False):
            latest = theirs.drop_duplicates("line", keep="last")
            state, choice = np.zeros(len(codes), dtype=np.int8), np.full(len(codes), -1)
            state[latest["line"]], choice[latest["line"]] = State.ANSWERED, latest["choice"]
            cannot_tell = (state == State.ANSWERED) & (choice < 0)
            unsure = only_rows(one_hot(codes.clip(0), self._accepted.shape[1]), cannot_tell)
            reviewers.append(Answers(str(reviewer), "human", state, self._accepted[choice], unsure))
        return reviewers

    def first_answers(self, texts: np.ndarray, codes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """For each label: where its first answer comes among all answers, or -1; and whether that one was blind."""
        first = self._settling(texts, codes).drop_duplicates("line")
        order, blind = np.full(len(codes), -1), np.zeros(len(codes), dtype=bool)
        order[first["line"]], blind[first["line"]] = first["order"], first["blind"]
        return order, blind

    @cached_property
    def sorted_into(self) -> np.ndarray:
        """For each text, the class that was last chosen for it as a catch-all; or STAYS, or UNSORTED.

        A decision on the same text under another label says nothing of this row.
        """
        corpus, into = self._corpus, np.full(len(self._corpus.texts), UNSORTED)
        if not self or not len(rows := corpus.catch_alls):
            return into
        decisions = {
            (r.text, fold(r.label)): self._codes(r.accepted or ()) for r in self.reviews if r.label is not None
        }
        for row, text, label in zip(
            rows, corpus.source_keys[rows].tolist(), corpus.texts["label"].iloc[rows], strict=True
        ):
            if (chosen := decisions.get((text, fold(label)))) is not None:
                into[row] = min(set(chosen) - {corpus.rubric.find(label)}, default=STAYS)
        return into

    def set_aside(self, texts: np.ndarray, codes: np.ndarray) -> dict[str, int]:
        """How many of the answers given for this corpus settle none of these labels and sort no catch-all, and why."""
        corpus, table = self._corpus, self._table
        catch_alls = corpus.source_keys[corpus.catch_alls]
        ours = table[table["owner"].isna() | (table["owner"] == corpus.owner)]
        ours = ours[
            ~ours["text"].isin(catch_alls) | ~ours["label"].isin(corpus.texts["label"][corpus.excluded].unique())
        ]
        used = pd.MultiIndex.from_frame(self._settling(texts, codes)[["reviewer", "text"]])
        every = pd.MultiIndex.from_frame(ours[["reviewer", "text"]]).unique()
        unused = every[~every.isin(used)].get_level_values("text")
        present = np.isin(unused, corpus.source_keys[: len(corpus)])
        counts = {"label_not_offered": int(present.sum()), "text_gone": int((~present).sum())}
        return {reason: count for reason, count in counts.items() if count}

    def _today(self) -> tuple[np.ndarray, np.ndarray]:
        if not self:  # which spares hashing every text
            return np.zeros(0, dtype=np.int64), np.zeros(0, dtype=int)
        return self._corpus.labels.spread(self._corpus.source_keys), self._corpus.labels.code

    def _codes(self, names: Sequence[str]) -> list[int]:
        codes = (self._merged.get(name, self._corpus.rubric.find(name)) for name in names)
        return [code for code in codes if code >= 0]

    def _settling(self, texts: np.ndarray, codes: np.ndarray) -> pd.DataFrame:
        """A row for each answer and each `line` of these labels that it settles, oldest first."""
        lines = np.flatnonzero(np.isin(texts, self._table["text"]))
        matches = self._table.merge(pd.DataFrame({"line": lines, "text": texts[lines]}), on="text")
        if matches.empty:
            return matches
        return matches[at(self._seen[matches["offer"].to_numpy()], codes[matches["line"]]) > 0]
