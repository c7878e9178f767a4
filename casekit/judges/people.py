"""People as judges: their stored answers, laid over labels."""

from collections.abc import Mapping, Sequence
from functools import cached_property

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from casekit.analysis.answers import Answers, State
from casekit.analysis.sets import at, one_hot, ones, only_rows, sizes
from casekit.analysis.votes import Votes, count_votes
from casekit.corpus.cleaning.stripping import Stripper, shown_forms
from casekit.corpus.corpus import Corpus
from casekit.judges.reviewer_floors import reviewer_floors
from casekit.store.arrays import class_matrix
from casekit.store.log import Answer
from casekit.tables.names import fold

STAYS, UNSORTED = -1, -2
FINAL = "conflicts"  # an answer in this queue replaces all earlier ones on its label


class People:
    """Stored answers, read under today's rubric and the classes that were `merged` into others.

    An answer settles a label if that class was among those that the reviewer saw. So a new class leaves the answers
    on all other labels in force. In each method, `texts` and `codes` are some labels' source keys and classes.
    """

    def __init__(self, reviews: Sequence[Answer], corpus: Corpus, merged: Mapping[str, int] | None = None) -> None:
        self.reviews, self._corpus, self._merged = reviews, corpus, merged or {}
        reviews, self.on_leaked_labels, on_cut_texts = _as_shown(reviews, corpus)
        self._on_cut_texts = on_cut_texts
        elsewhere = {review.text for review in reviews if review.owner not in (None, corpus.owner)}
        if elsewhere:  # corpora in one folder share their answers, but only on the texts that they share
            elsewhere -= set(corpus.source_keys.tolist())
        self.floors = reviewer_floors([review for review in reviews if review.text not in elsewhere])
        failed = {floors.name for floors in self.floors if floors.failure}
        self._failed = {(r.who, r.text) for r in reviews if r.who in failed}
        # A blind answer on a text that has gained content keeps its place in the sample, as a failure.
        usable = [r for r in reviews if r.shown and r.who not in failed and (r.label is None or r not in on_cut_texts)]
        self._usable = usable
        table = pd.DataFrame(usable, columns=Answer._fields, dtype=object).astype({"text": np.int64})
        table["choice"] = np.where(table["accepted"].isna(), -1, table.index)  # its row of `_accepted`
        table["offer"] = table.index
        table["outdated"] = np.array([r in on_cut_texts for r in usable], dtype=bool) if on_cut_texts else False
        table.loc[table["outdated"], "choice"] = -1
        table["blind"] = table["label"].isna()
        table["searched"] = table["blind"] & table["lineup"].isna()
        table["whole"] = table["blind"] & np.array([not (r.lineup and r.lineup.decoy) for r in usable], dtype=bool)
        self._table = table.rename_axis("order").reset_index()
        self._accepted = class_matrix([*table["accepted"], None], corpus.rubric, merged)
        self._seen = class_matrix(table["shown"].tolist(), corpus.rubric, merged)

    def __len__(self) -> int:
        return len(self.reviews)

    @cached_property
    def reviewers(self) -> list[Answers]:
        """Each one's answers on today's labels."""
        return self.answers(*self._today())

    @cached_property
    def blind_sets(self) -> list[Answers]:
        """Of those, the ones that are whole sets, given without seeing the label."""
        return self.answers(*self._today(), only="whole")

    @cached_property
    def blind_ticks(self) -> tuple[list[Answers], csr_array]:
        """Each one's decided blind answers, whole sets or not; and for each label, the classes that any of them saw."""
        matches = self._standing(*self._today(), only="blind")
        where = np.ones(len(matches)), (matches["line"].to_numpy(int), matches["offer"].to_numpy(int))
        seen = csr_array(where, shape=(len(self._corpus.labels), self._seen.shape[0])) @ self._seen
        return self.answers(*self._today(), only="blind"), ones(seen)

    @property
    def gives_whole_sets(self) -> bool:
        return bool((self._table["whole"] == self._table["blind"]).all())

    @cached_property
    def conflicts(self) -> np.ndarray:
        """Marks the labels on which reviewers are tied, or which they reject in favour of different classes."""
        votes = self.votes
        several = np.sum([np.zeros(len(votes.asked)), *(person.answered for person in self.reviewers)], axis=0) > 1
        no_replacement = votes.unsupported & (votes.best < 0) & (not self._corpus.labels.several_a_row)
        return several & (sizes(votes.share) > 0) & (votes.undecided | no_replacement)

    @cached_property
    def votes(self) -> Votes:
        return count_votes(self.reviewers, self._corpus.labels.code, len(self._corpus.rubric.classes))

    @property
    def blindly_answered_texts(self) -> np.ndarray:
        return self._table["text"][self._table["blind"]].to_numpy()

    def answers(self, texts: np.ndarray, codes: np.ndarray, only: str | None = None) -> list[Answers]:
        """Each reviewer's answer that stands on each label: of all, or `only` of the decided "blind" or "whole" ones.

        "Cannot tell" is unsure of the label.
        """
        reviewers = []
        for reviewer, theirs in self._standing(texts, codes, only).groupby("who", sort=False):
            state, choice = np.zeros(len(codes), dtype=np.int8), np.full(len(codes), -1)
            state[theirs["line"]] = np.where(theirs["outdated"], State.ERROR, State.ANSWERED)
            choice[theirs["line"]] = theirs["choice"]
            cannot_tell = (state == State.ANSWERED) & (choice < 0)
            unsure = only_rows(one_hot(codes.clip(0), self._accepted.shape[1]), cannot_tell)
            reviewers.append(Answers(str(reviewer), "human", state, self._accepted[choice], unsure))
        return reviewers

    def is_outdated(self, review: Answer) -> bool:
        """Whether its text has gained content since."""
        return review in self._on_cut_texts

    def given_under_label(self, relabelled: np.ndarray) -> np.ndarray:
        """Marks the labels that their row already had when it was answered. No other may be corrected.

        A line-up also speaks of its other classes. But if a row has been given one of those since, that is newer than
        the answer. Some answers do not name the label, and those hold unless it is among the `relabelled`.
        """
        codes, marked = self._corpus.labels.code, np.zeros(len(self._corpus.labels), dtype=bool)
        unchanged = ~np.isin(np.arange(len(codes)), relabelled)
        standing = self._standing(*self._today())
        for line, label, lineup in zip(standing["line"], standing["label"], standing["lineup"], strict=True):
            if label is not None:
                marked[line] |= self._corpus.labels.several_a_row or codes[line] in self._codes([label])
            elif lineup and lineup.recorded:
                marked[line] |= codes[line] in self._codes(lineup.recorded)
            else:
                marked[line] |= unchanged[line]
        return marked

    def only_searched(self, texts: np.ndarray, codes: np.ndarray) -> np.ndarray:
        """Marks the labels that nobody has met in a line-up, or decided on, but that were answered by search."""
        marked, by_line = (
            np.zeros(len(codes), dtype=bool),
            self._settling(texts, codes).groupby("line")["searched"].all(),
        )
        marked[by_line.index] = by_line
        return marked

    @cached_property
    def moved_out(self) -> dict[int, str]:
        """For each audited row whose label the latest answer gave up for a catch-all, that catch-all."""
        names = {fold(name): name for name in self._corpus.catch_all_names}
        latest = self._standing(*self._today()).drop_duplicates("line", keep="last")
        return {
            int(self._corpus.labels.row[line]): names[fold(accepted[0])]
            for line, accepted in zip(latest["line"], latest["accepted"], strict=True)
            if accepted and fold(accepted[0]) in names and not (self.votes.supported[line] or self.conflicts[line])
        }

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
            (r.text, fold(r.label)): self._codes(r.accepted or ()) for r in self._usable if r.label is not None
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
        used = pd.MultiIndex.from_frame(self._settling(texts, codes)[["who", "text"]])
        every = pd.MultiIndex.from_frame(ours[["who", "text"]]).unique()
        unused = every[~every.isin(used)].get_level_values("text")
        audited = set(corpus.source_keys.tolist()) if self._failed else set()
        present = np.isin(unused, corpus.source_keys[: len(corpus)])
        counts = {"label_not_offered": int(present.sum()), "text_gone": int((~present).sum())}
        answered_again = {r.text for r in self._usable if r not in self._on_cut_texts}
        counts["text_was_cut"] = len({r.text for r in self._on_cut_texts} - answered_again)
        counts["reviewer_failed"] = sum(text in audited for _, text in self._failed)
        return {reason: count for reason, count in counts.items() if count}

    def _today(self) -> tuple[np.ndarray, np.ndarray]:
        if not self:  # which spares hashing every text
            return np.zeros(0, dtype=np.int64), np.zeros(0, dtype=int)
        return self._corpus.labels.spread(self._corpus.source_keys), self._corpus.labels.code

    def _codes(self, names: Sequence[str]) -> list[int]:
        codes = (self._merged.get(name, self._corpus.rubric.find(name)) for name in names)
        return [code for code in codes if code >= 0]

    def _standing(self, texts: np.ndarray, codes: np.ndarray, only: str | None = None) -> pd.DataFrame:
        """Of the answers that settle each line, those that are counted: at most one of each reviewer."""
        matches = self._settling(texts, codes)

        def on_its_line(marked: pd.Series) -> pd.Series:
            return marked.groupby(matches["line"]).transform("max")

        if only:
            matches = matches[matches[only] & (matches["choice"] >= 0)]
        decided = matches["choice"] >= 0
        last_word = on_its_line(matches["order"] * (decided & (matches["why"] == FINAL)))
        asked_again = matches["searched"] & on_its_line(decided & ~matches["searched"])
        matches = matches[(matches["order"] >= last_word) & (~asked_again | (only == "whole"))]
        matches = matches.drop_duplicates(["who", "line"], keep="last")
        return matches[(matches["choice"] >= 0) | ~on_its_line(matches["choice"] >= 0)]  # "cannot tell" cancels nothing

    def _settling(self, texts: np.ndarray, codes: np.ndarray) -> pd.DataFrame:
        """A row for each answer and each `line` of these labels that it settles, oldest first."""
        lines = np.flatnonzero(np.isin(texts, self._table["text"]))
        matches = self._table.merge(pd.DataFrame({"line": lines, "text": texts[lines]}), on="text")
        if matches.empty:
            return matches
        return matches[at(self._seen[matches["offer"].to_numpy()], codes[matches["line"]]) > 0]


def _as_shown(reviews: Sequence[Answer], corpus: Corpus) -> tuple[Sequence[Answer], int, set[Answer]]:
    """The answers, in which one on a text that still held its label is a decision; and how many of those there are.

    Also those on a text that has gained content since.
    """
    if not reviews:
        return reviews, 0, set()
    rows = np.flatnonzero(np.isin(corpus.source_keys, [review.text for review in reviews]))
    unstripped, no_shorter = shown_forms(corpus, rows)
    present = set(corpus.source_keys[rows].tolist())
    on_cut_texts = {
        r for r in reviews if r.text in present and r.wording is not None and int(r.wording) not in no_shorter
    }

    stripper = Stripper(corpus, corpus.strip)
    leaky = [row for row in rows.tolist() if row < len(corpus) and corpus.strip.patterns and stripper.leaks(row)]
    label_of = dict(zip(corpus.source_keys[leaky].tolist(), corpus.texts["label"].iloc[leaky], strict=True))
    leaked = [
        r.label is None and r.text in label_of and (r.wording is None or int(r.wording) in unstripped) for r in reviews
    ]
    reviews = [r._replace(label=label_of[r.text]) if saw else r for r, saw in zip(reviews, leaked, strict=True)]
    return reviews, sum(leaked), on_cut_texts
