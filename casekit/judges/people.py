"""People as judges: their stored answers, laid over labels.

People slip, so this is adjudication as statistics offices do it: a blind answer first, and a second look, with the
label in view, wherever that rejects the label. A decision on many rows at once changes labels and measures nothing.
"""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from casekit.corpus.cleaning.stripping import Stripper, shown_forms
from casekit.corpus.corpus import Corpus, Status
from casekit.corpus.keys import is_among
from casekit.judges.ballot import IN_BULK, KEEP, Ballot, Vote
from casekit.judges.repeated_sheets import Repeat, repeated_sheets
from casekit.judges.reviewer_floors import reviewer_floors
from casekit.stats.answers import Answers, State
from casekit.stats.sets import at, one_hot, ones, only_rows, sizes, without
from casekit.stats.votes import Votes, count_votes
from casekit.store.arrays import class_matrix
from casekit.store.log import FITS, GOLD, RULE, SECOND_LOOK, Answer
from casekit.tables.names import fold

STAYS = -1
UNSORTED = -2
_NO_CLASS = -2  # for a label in view that is not on the list. A label that has gone from the file may have -1


@dataclass(frozen=True)
class Outcomes:
    """What people have made of some labels. `voters` have the answers that stand, and `votes` counts those.

    A label's verdict is `confirmed` if it was decided in view or given blind by two people. `blind` counts the blind
    answers alone. `answered_at` is the place of each label's first answer among all, or -1. A sheet that came back
    under two names counts once.

    A label is kept `by_rule` if more of those who keep it in view say so than say that it fits. Where the reasons are
    tied, or none was given, it is `unexplained`, unless it was accepted blind. A text says `too_little` if
    nobody could tell, or if no class fitted it blind and its label fits once it is in view.
    """

    voters: list[Answers]
    votes: Votes
    confirmed: np.ndarray
    blind: Votes
    answered_at: np.ndarray
    first_was_blind: np.ndarray
    has_gold: np.ndarray
    by_rule: np.ndarray
    unexplained: np.ndarray
    too_little: np.ndarray
    overturned: np.ndarray  # rejected blind, and after that kept in view
    in_bulk: np.ndarray

    @property
    def pending(self) -> np.ndarray:
        """Marks the labels that are rejected on one blind answer."""
        return self.votes.unsupported & ~self.confirmed

    @property
    def slipped(self) -> np.ndarray:
        """Marks the overturned labels on which the first answer may have erred."""
        return self.overturned & ~self.by_rule & ~self.too_little


class People:
    """Stored answers, read under today's rubric and the classes that were `merged` into others.

    An answer settles a label if that class was among those that the reviewer saw. So a new class leaves the answers
    on all other labels in force. In each method, `texts` and `codes` are some labels' source keys and classes.

    `today` is the outcome on the corpus's labels, and `conflicts` and `need_a_second_look` mark some of those.
    It leaves out decisions in bulk. `in_force` has those too, on the labels that nobody has decided one at a time,
    which are marked `in_bulk`.
    `sorted_into` has, for each catch-all text, the first of its `chosen_destinations`; or STAYS, or UNSORTED.
    Among the last are the rows that are `disputed`, each with the destinations that reviewers are tied between.
    """

    def __init__(self, reviews: Sequence[Answer], corpus: Corpus, merged: Mapping[str, int] | None = None) -> None:
        self.reviews = reviews
        self.corpus = corpus
        self._merged = merged or {}
        self._catch_alls = {fold(name): k for k, name in enumerate(corpus.catch_all_names, len(corpus.rubric.classes))}
        self._class_lists: dict[tuple[str, ...], frozenset[int]] = {}
        asked = as_asked(reviews)
        knew_the_label = {(r.who, r.text) for r, stored in zip(asked, reviews, strict=True) if r is not stored}
        self.as_shown, self.on_leaked_labels, self._on_cut_texts = _as_shown(asked, corpus)
        reviews = _without_blind_afterthoughts(self.as_shown, self._on_cut_texts)

        elsewhere = {review.text for review in reviews if review.dataset_id not in (None, corpus.dataset_id)}
        if elsewhere:  # corpora in one folder share their answers, but only on the texts that they share
            elsewhere -= set(corpus.source_keys.tolist())
        self.floors = reviewer_floors(
            [r for r in reviews if r.text not in elsewhere and (r.who, r.text) not in knew_the_label]
        )
        self.failed = {floors.name for floors in self.floors if floors.failure}
        self._failed = {(r.who, r.text) for r in reviews if r.who in self.failed}

        # A blind answer on a text that has gained content keeps its place in the sample, as a failure.
        self._usable = [
            r for r in reviews if r.shown and r.who not in self.failed and (r.label is None or not self.is_outdated(r))
        ]
        present_name = corpus.rubric.present_name
        renamed = [r._replace(accepted=r.accepted and tuple(map(present_name, r.accepted))) for r in self._usable]
        self.repeats = repeated_sheets(renamed)
        self._table = self._as_table(knew_the_label, _voices(renamed, self.repeats))
        accepted = [None if self.is_outdated(r) else r.accepted for r in self._usable]
        self._accepted = class_matrix([*accepted, None], corpus.rubric, merged)
        self._seen = class_matrix([r.shown for r in self._usable], corpus.rubric, merged)

        # Without answers, no text needs to be hashed.
        texts = corpus.labels.spread(corpus.source_keys) if self.reviews else np.zeros(0, dtype=np.int64)
        self._matches = self._settling(texts, corpus.labels.code)
        self.today = self.in_force = self._outcomes(_one_by_one(self._matches), corpus.labels.code)
        if self._matches["in_bulk"].any():
            self.in_force = self._outcomes(self._matches, corpus.labels.code)
        self.in_bulk = self.in_force.in_bulk
        self.reviewers = self.today.voters
        self.votes = self.today.votes
        self.conflicts = _conflicts(self.today, corpus)
        self.need_a_second_look = _need_a_second_look(self.in_force, corpus)

        self._sorting = self._sorting_ballots()
        leading = {row: [*map(list, ballot.leading)] or [[]] for row, ballot in self._sorting.items()}
        self.chosen_destinations = {row: choices[0] for row, choices in leading.items() if len(choices) == 1}
        self.disputed = {row: choices for row, choices in leading.items() if len(choices) > 1}
        self.sorted_into = np.full(len(corpus.texts), UNSORTED)
        for row, chosen in self.chosen_destinations.items():
            self.sorted_into[row] = chosen[0] if chosen else STAYS

    def _as_table(self, knew_the_label: set[tuple[str, int]], voices: Sequence[int]) -> pd.DataFrame:
        """A row for each usable answer, whose place among them is its `order`."""
        answers = self._usable
        labels = {r.label for r in answers if r.label is not None}
        code_of: dict[str | None, int] = {label: code for label in labels for code in self.codes_of([label])}
        numbers = {
            "order": range(len(answers)),
            "text": [r.text for r in answers],
            "voice": voices,
            "code_in_view": [code_of.get(r.label, _NO_CLASS) for r in answers],
        }
        marks = {
            "outdated": [self.is_outdated(r) for r in answers],
            "decided": [r.accepted is not None and not self.is_outdated(r) for r in answers],
            "blind": [r.label is None for r in answers],
            "knew_the_label": [(r.who, r.text) in knew_the_label for r in answers],
            "in_bulk": [r.why in IN_BULK for r in answers],
            "on_a_blank": [r.label == "" for r in answers],
            "whole": [r.label is None and not (r.lineup and r.lineup.decoys) for r in answers],
        }
        words = {name: [getattr(r, name) for r in answers] for name in ("who", "label", "why", "dataset_id", "reason")}
        parts = (numbers, np.int64), (marks, bool), (words, object)
        return pd.concat([pd.DataFrame(columns, dtype=kind) for columns, kind in parts], axis=1)

    def __len__(self) -> int:
        return len(self.reviews)

    def outcomes(self, texts: np.ndarray, codes: np.ndarray) -> Outcomes:
        return self._outcomes(_one_by_one(self._settling(texts, codes)), codes)

    def outcomes_in_force(self, texts: np.ndarray, codes: np.ndarray) -> Outcomes:
        return self._outcomes(self._settling(texts, codes), codes)

    @cached_property
    def verdicts(self) -> Votes:
        """`votes`, with the moves that were made in bulk. A label that was kept in bulk has not been checked."""
        moved = self.in_bulk & self.in_force.votes.unsupported
        return self.votes.overruled(self.in_force.votes, moved) if moved.any() else self.votes

    def _outcomes(self, matches: pd.DataFrame, codes: np.ndarray) -> Outcomes:
        standing = self._standing(matches, codes)
        voters = self._by_reviewer(standing, codes)
        votes = count_votes(voters, codes, self._accepted.shape[1])

        def per_label(answers: pd.DataFrame, marked: np.ndarray | slice = slice(None)) -> np.ndarray:
            return np.bincount(answers["position"].to_numpy(int)[marked], minlength=len(codes))

        decided = standing[standing["decided"]]
        in_view = decided[~decided["blind"]]
        was_blind = matches["blind"].to_numpy()
        blind = votes
        if not was_blind.all():
            blind_voters = self._by_reviewer(_blind(matches).drop_duplicates(["voice", "position"]), codes)
            blind = count_votes(blind_voters, codes, self._accepted.shape[1])
        answered_at = _first_order(matches, len(codes))
        blind_at = _first_order(matches[was_blind], len(codes))
        keeps = self._keeps(in_view, codes, blind.unsupported)
        reason = keeps["reason"].to_numpy()
        lead_of_rule = per_label(keeps, reason == RULE) - per_label(keeps, reason == FITS)
        nobody_could_tell = votes.undecided & (per_label(decided) == 0)
        nothing_fitted = blind.unsupported & (sizes(blind.share) == 0)
        came_later = in_view["order"].to_numpy() > blind_at[in_view["position"].to_numpy(int)]
        return Outcomes(
            voters,
            votes,
            confirmed=(per_label(in_view) > 0) | (per_label(decided) > 1),
            blind=blind,
            answered_at=answered_at,
            first_was_blind=(answered_at >= 0) & (blind_at == answered_at),
            has_gold=per_label(matches, matches["why"].to_numpy() == GOLD) > 0,
            by_rule=votes.supported & (lead_of_rule > 0),
            unexplained=votes.supported & (per_label(keeps) > 0) & (lead_of_rule == 0) & ~blind.supported,
            too_little=nobody_could_tell | (nothing_fitted & votes.supported & (lead_of_rule < 0)),
            overturned=blind.unsupported & votes.supported & (per_label(in_view, came_later) > 0),
            in_bulk=per_label(decided, decided["in_bulk"].to_numpy()) > 0,
        )

    def _keeps(self, decisions: pd.DataFrame, codes: np.ndarray, rejected_blind: np.ndarray) -> pd.DataFrame:
        """The decisions that keep the label in view. In a row with several, they also answer for any rejected one."""
        if decisions.empty:
            return decisions
        position = decisions["position"].to_numpy()
        is_about_it = decisions["code_in_view"].to_numpy() == codes[position]
        if self.corpus.labels.several_a_row:
            is_about_it |= rejected_blind[position]
        return decisions[is_about_it & (at(self._accepted[decisions["order"].to_numpy()], codes[position]) > 0)]

    @cached_property
    def blind_sets(self) -> list[Answers]:
        """Each one's answers on today's labels that are whole sets, given without seeing the label."""
        blind = _blind(self._matches)
        return self._by_reviewer(blind[blind["whole"] & ~blind["knew_the_label"]], self.corpus.labels.code)

    @cached_property
    def blind_ticks(self) -> tuple[list[Answers], csr_array]:
        """Each one's decided blind answers, whole sets or not; and for each label, the classes that any of them saw."""
        blind = _blind(self._matches[~self._matches["knew_the_label"]])
        where = np.ones(len(blind)), (blind["position"].to_numpy(int), blind["order"].to_numpy(int))
        seen = csr_array(where, shape=(len(self.corpus.labels), self._seen.shape[0])) @ self._seen
        return self._by_reviewer(blind, self.corpus.labels.code), ones(seen)

    @property
    def gives_whole_sets(self) -> bool:
        return bool(self._table["blind"].any() and (self._table["whole"] == self._table["blind"]).all())

    @property
    def blindly_answered_texts(self) -> np.ndarray:
        return self._table["text"][self._table["blind"]].to_numpy()

    def is_outdated(self, review: Answer) -> bool:
        """Whether its text has gained content since."""
        return bool(self._on_cut_texts) and review in self._on_cut_texts

    def given_under_label(self, relabelled: np.ndarray) -> np.ndarray:
        """Marks the labels that their row already had when it was answered. No other may be corrected.

        A line-up also speaks of its other classes. But if a row has been given one of those since, that is newer than
        the answer. Some answers do not name the label, and those hold unless it is among the `relabelled`.
        """
        codes = self.corpus.labels.code
        marked = np.zeros(len(self.corpus.labels), dtype=bool)
        unchanged = ~np.isin(np.arange(len(codes)), relabelled)
        for position, answer in self._standing_today():
            if answer.label is not None:
                marked[position] |= self.corpus.labels.several_a_row or codes[position] in self.codes_of([answer.label])
            elif answer.lineup and answer.lineup.recorded:
                marked[position] |= codes[position] in self.codes_of(answer.lineup.recorded)
            else:
                marked[position] |= unchanged[position]
        return marked

    @cached_property
    def moved_out(self) -> dict[int, str]:
        """For each audited row whose label was given up for a catch-all, that catch-all."""
        names = {fold(name): name for name in self.corpus.catch_all_names}
        stays = (self.in_force.votes.best >= 0) & (not self.corpus.labels.several_a_row)
        stays |= self.in_force.votes.supported | _conflicts(self.in_force, self.corpus)
        return {
            int(self.corpus.labels.row[position]): names[fold(answer.accepted[0])]
            for position, answer in self._standing_today()
            if answer.accepted and fold(answer.accepted[0]) in names and not stays[position]
        }

    @cached_property
    def tied(self) -> dict[int, set[str]]:
        """For each text on which reviewers are tied, who they are."""
        tied: dict[int, set[str]] = defaultdict(set)
        for position in np.flatnonzero(_conflicts(self.in_force, self.corpus)):
            text = int(self.corpus.source_keys[self.corpus.labels.row[position]])
            tied[text] |= {person.name for person in self.in_force.voters if person.answered[position]}
        for row in self.disputed:
            tied[int(self.corpus.source_keys[row])] |= {vote.answer.who for vote in self._sorting[row].votes}
        return dict(tied)

    def ties_of(self, reviewer: str) -> set[int]:
        return {text for text, who in self.tied.items() if reviewer in who}

    @cached_property
    def outvoted(self) -> dict[int, set[str]]:
        """For each text that has been decided against some reviewers, who they are."""
        said = self.in_force
        codes = self.corpus.labels.code
        stands = said.confirmed & said.votes.decided & ~_conflicts(said, self.corpus)
        outvoted = defaultdict(set)
        answers = self._matches[stands[self._matches["position"].to_numpy(int)]]
        for position, ballot in self._ballots(answers[_by_several(answers)], codes).items():
            for vote in ballot.votes:
                best = said.votes.best[position]
                if vote.choice == KEEP or said.votes.supported[position]:
                    agrees = vote.choice == KEEP and said.votes.supported[position]
                else:
                    agrees = best < 0 or best in vote.choice or self.corpus.labels.several_a_row
                if not agrees:
                    outvoted[vote.answer.text].add(vote.answer.who)
        for row, chosen in self.chosen_destinations.items():
            for vote in self._sorting[row].votes:
                if list(vote.choice) != chosen:
                    outvoted[vote.answer.text].add(vote.answer.who)
        return dict(outvoted)

    def on(self, answers: Sequence[Answer]) -> "People":
        """What just these answers come to."""
        return People([answer for answer in answers if answer.who not in self.failed], self.corpus, self._merged)

    def _standing(self, matches: pd.DataFrame, codes: np.ndarray) -> pd.DataFrame:
        """The answers that are counted: at most one of each reviewer on each label. "Cannot tell" is, if none is."""
        matches = matches[matches["decided"] | ((matches["why"] != SECOND_LOOK) & ~matches["in_bulk"])]
        if matches["position"].is_unique:
            return matches
        first_to_say = matches.groupby(["voice", "position"])["who"].transform("first")
        matches = matches[(matches["who"] == first_to_say) | ~matches["decided"]]
        again = matches["position"].duplicated(keep=False)
        ballots = self._ballots(matches[again], codes)
        counted = {(position, vote.order) for position, ballot in ballots.items() for vote in ballot.counted}
        is_counted = ~again | pd.MultiIndex.from_frame(matches[["position", "order"]]).isin(counted)
        cannot_tell = ~matches["decided"] & ~matches["position"].isin(matches["position"][is_counted])
        return matches[is_counted | cannot_tell].drop_duplicates(["who", "position"], keep="last")

    def _ballots(self, matches: pd.DataFrame, codes: np.ndarray) -> dict[int, Ballot]:
        """By position. With several labels a row, the vote on each is only on whether it stays."""
        ballots: dict[int, Ballot] = defaultdict(Ballot)
        for position, order, decided in zip(matches["position"], matches["order"], matches["decided"], strict=True):
            answer = self._usable[order] if decided else self._usable[order]._replace(accepted=None)
            chosen = self._destinations(answer.accepted or ())
            if codes[position] in chosen:
                chosen = list(KEEP)
            elif self.corpus.labels.several_a_row:
                chosen = []
            ballots[position].cast(self._vote(order, answer, chosen))
        return ballots

    def _vote(self, order: int, answer: Answer, chosen: Sequence[int]) -> Vote:
        """Early formats do not say which classes there were, so there any class may be new to "none fits"."""
        offered = answer.class_list
        if not chosen and (answer.label is None or offered is None):
            offered = answer.shown
        return Vote(order, answer, tuple(chosen), None if offered is None else self._offered(offered))

    def _offered(self, names: tuple[str, ...]) -> frozenset[int]:
        """A codebook has hundreds, and most answers share one list."""
        if names not in self._class_lists:
            self._class_lists[names] = frozenset([*self.codes_of(names), *self._catch_alls.values()])
        return self._class_lists[names]

    def _destinations(self, names: Sequence[str]) -> list[int]:
        """Their places in `corpus.destinations`. A catch-all counts only if they have no class."""
        catch_alls = (self._catch_alls[name] for name in map(fold, names) if name in self._catch_alls)
        return sorted(set(self.codes_of(names) or catch_alls))

    def _sorting_ballots(self) -> dict[int, Ballot]:
        """For each row that needs a class and was answered.

        A decision on the same text under another label says nothing of this row, unless it moved the row here, or
        the row is in a split: it may have had that label until its line was edited.
        """
        corpus = self.corpus
        by_row: dict[int, Ballot] = {}
        rows = corpus.needing_a_class
        if not self or not len(rows):
            return by_row
        most = None if corpus.labels.several_a_row else 1
        ballots: dict[tuple[int, str], Ballot] = defaultdict(Ballot)
        under_any_label: dict[int, Ballot] = defaultdict(Ballot)
        for order in np.flatnonzero(self._table["text"].isin(corpus.source_keys[rows])).tolist():
            answer = self._usable[order]
            if answer.label is not None:
                chosen = self._destinations(answer.accepted or ())
                own = {corpus.rubric.find(answer.label), self._catch_alls.get(fold(answer.label))}
                others = [k for k in chosen if k not in own]
                ballots[answer.text, fold(answer.label)].cast(self._vote(order, answer, others[:most]))
                under_any_label[answer.text].cast(self._vote(order, answer, chosen[:most]))
            for name in set(map(fold, answer.accepted or ())) - {fold(answer.label or "")}:
                if name in self._catch_alls:
                    ballots[answer.text, name] = Ballot()
        rows = rows[is_among(corpus.source_keys[rows], self._table["text"])]
        for row, label in zip(rows.tolist(), corpus.texts["label"].iloc[rows], strict=True):
            if (key := (int(corpus.source_keys[row]), fold(label))) in ballots:
                by_row[row] = ballots[key]
            elif corpus.status[row] == Status.SPLIT and key[0] in under_any_label:
                leading = under_any_label[key[0]].leading
                if len(leading) == 1 and leading[0] and set(leading[0]) <= set(corpus.candidates[[row]].indices):
                    by_row[row] = under_any_label[key[0]]
        return by_row

    def set_aside(self, texts: np.ndarray, codes: np.ndarray) -> dict[str, int]:
        """How many of the answers given for this corpus settle none of these labels and sort no catch-all, and why."""
        corpus = self.corpus
        table = self._table
        ours = table[table["dataset_id"].isna() | (table["dataset_id"] == corpus.dataset_id)]
        ours = ours[~ours["text"].isin(corpus.source_keys[[*self.chosen_destinations, *self.disputed]])]
        ours = ours[~(ours["on_a_blank"] & ours["text"].isin(corpus.source_keys))]
        settling = self._settling(texts, codes)
        # A vote has counted if it lost, although the row now has a label of which it says nothing.
        beside_the_winners = ours.merge(settling[["text", "label"]].dropna().drop_duplicates())
        used = pd.MultiIndex.from_frame(pd.concat([settling[["who", "text"]], beside_the_winners[["who", "text"]]]))
        every = pd.MultiIndex.from_frame(ours[["who", "text"]]).unique()
        unused = every[~every.isin(used)].get_level_values("text")
        audited = set(corpus.source_keys.tolist()) if self._failed else set()
        present = is_among(unused, corpus.source_keys[: len(corpus)])
        counts = {"label_not_offered": int(present.sum()), "text_gone": int((~present).sum())}
        answered_again = {r.text for r in self._usable if r not in self._on_cut_texts}
        counts["text_was_cut"] = len({r.text for r in self._on_cut_texts} - answered_again)
        counts["reviewer_failed"] = sum(text in audited for _, text in self._failed)
        return {reason: count for reason, count in counts.items() if count}

    def codes_of(self, names: Sequence[str]) -> list[int]:
        codes = (self._merged.get(name, self.corpus.rubric.find(name)) for name in names)
        return [code for code in codes if code >= 0]

    def _standing_today(self) -> list[tuple[int, Answer]]:
        standing = self._standing(self._matches, self.corpus.labels.code)
        answers = [self._usable[order] for order in standing["order"]]
        return list(zip(standing["position"], answers, strict=True))

    def _settling(self, texts: np.ndarray, codes: np.ndarray) -> pd.DataFrame:
        """A row for each answer and each of these labels that it settles, by its `position`, oldest first.

        To give a blank row its first class is to label it, so that answer is no check of the label that it made.
        """
        positions = np.flatnonzero(is_among(texts, self._table["text"]))
        checks = self._table[~self._table["on_a_blank"]]
        matches = checks.merge(pd.DataFrame({"position": positions, "text": texts[positions]}), on="text")
        if matches.empty:
            return matches
        return matches[at(self._seen[matches["order"].to_numpy()], codes[matches["position"]]) > 0]

    def _by_reviewer(self, matches: pd.DataFrame, codes: np.ndarray) -> list[Answers]:
        """`matches` has at most one answer of each reviewer on each label. "Cannot tell" is unsure of the label."""
        reviewers = []
        who, names = pd.factorize(matches["who"].to_numpy())
        position = matches["position"].to_numpy(int)
        states = np.where(matches["outdated"], State.OUTDATED, State.ANSWERED)
        choices = np.where(matches["decided"], matches["order"], -1)
        for number, reviewer in enumerate(names):
            theirs = who == number
            state = np.zeros(len(codes), dtype=np.int8)
            state[position[theirs]] = states[theirs]
            choice = np.full(len(codes), -1)
            choice[position[theirs]] = choices[theirs]
            cannot_tell = (state == State.ANSWERED) & (choice < 0)
            unsure = only_rows(one_hot(codes.clip(0), self._accepted.shape[1]), cannot_tell)
            reviewers.append(Answers(str(reviewer), "human", state, self._accepted[choice], unsure))
        return reviewers


def as_asked(answers: Sequence[Answer]) -> list[Answer]:
    """A line-up hides the label, also from a reviewer who has met it elsewhere, which the stored answer records.

    The text came up in its turn, so it belongs to the sample, and a rejection gets its second look like any other.
    But if they had answered it blind before, it is a decision.
    """
    blind = {(answer.who, answer.text) for answer in answers if answer.label is None}
    return [
        answer._replace(label=None, reason=None) if answer.lineup and (answer.who, answer.text) not in blind else answer
        for answer in answers
    ]


def _one_by_one(matches: pd.DataFrame) -> pd.DataFrame:
    return matches[~matches["in_bulk"]]


def _first_order(matches: pd.DataFrame, labels: int) -> np.ndarray:
    """For each label, the place of its first answer among all, or -1."""
    positions, first = np.unique(matches["position"].to_numpy(int), return_index=True)
    order = np.full(labels, -1)
    order[positions] = matches["order"].to_numpy()[first]
    return order


def _by_several(matches: pd.DataFrame) -> pd.Series:
    return matches.groupby("position")["who"].transform("nunique") > 1


def _conflicts(said: Outcomes, corpus: Corpus) -> np.ndarray:
    """Marks the labels on which reviewers are tied, or which they reject in favour of different classes."""
    votes = said.votes
    several = np.sum([np.zeros(len(votes.asked)), *(person.answered for person in said.voters)], axis=0) > 1
    no_replacement = votes.unsupported & (votes.best < 0) & (not corpus.labels.several_a_row)
    return several & (sizes(votes.share) > 0) & (votes.undecided | no_replacement)


def _need_a_second_look(said: Outcomes, corpus: Corpus) -> np.ndarray:
    """With several labels a row, so does a row to which one blind answer would add a class."""
    labels = corpus.labels
    due = said.pending | _conflicts(said, corpus)
    if labels.several_a_row:
        adds = sizes(without(said.votes.consensus, labels.spread(corpus.recorded))) > 0
        due[labels.first[labels.rows_with(adds) & ~labels.rows_with(due | said.confirmed)]] = True
    return due


def _voices(answers: Sequence[Answer], repeats: Sequence[Repeat]) -> list[int]:
    """A number for each answer. Two reviewers' answers share one where the second only repeats the first's sheet."""
    first_to_say: dict[tuple[str, int], str] = {}
    for repeat in repeats:
        for text in repeat.texts:
            first_to_say.setdefault((repeat.second, text), first_to_say.get((repeat.first, text), repeat.first))
    numbers: dict[tuple[str, frozenset[str]], int] = {}
    voices = []
    for answer in answers:
        who = first_to_say.get((answer.who, answer.text), answer.who) if answer.label is None else answer.who
        voices.append(numbers.setdefault((who, frozenset(answer.accepted or ())), len(numbers)))
    return voices


def _blind(matches: pd.DataFrame) -> pd.DataFrame:
    """Each reviewer's last blind answer on each label, where they could tell."""
    latest = matches[matches["blind"]].drop_duplicates(["who", "position"], keep="last")
    return latest[latest["decided"]]


def _without_blind_afterthoughts(reviews: Sequence[Answer], on_cut_texts: set[Answer]) -> list[Answer]:
    """A reviewer's blind answer cannot change once they have seen the label, as when a sheet comes back twice."""
    answered: set[tuple[str, int]] = set()
    locked: set[tuple[str, int]] = set()
    kept = []
    for review in reviews:
        key = review.who, review.text
        if review.label is None and key in locked:
            continue
        kept.append(review)
        if review in on_cut_texts:
            continue
        if review.label is None:
            answered.add(key)
        elif key in answered:
            locked.add(key)
    return kept


def _as_shown(reviews: Sequence[Answer], corpus: Corpus) -> tuple[Sequence[Answer], int, set[Answer]]:
    """The answers, in which one on a text that still held its label is a decision; and how many of those there are.

    Also those on a text that has gained content since.
    """
    if not reviews:
        return reviews, 0, set()
    # Masking a text in all its earlier ways is slow, and needless if it was shown as today and can hold no label.
    answered = is_among(corpus.source_keys, [review.text for review in reviews])
    today = set(zip(corpus.source_keys[answered].tolist(), map(str, corpus.text_keys[answered]), strict=True))
    in_doubt = [
        r
        for r in reviews
        if (r.label is None and corpus.strip.patterns) or (r.wording is not None and (r.text, r.wording) not in today)
    ]
    if not in_doubt:
        return reviews, 0, set()
    rows = np.flatnonzero(is_among(corpus.source_keys, [review.text for review in in_doubt]))
    unstripped, no_shorter = shown_forms(corpus, rows)
    present = set(corpus.source_keys[rows].tolist())
    on_cut_texts = {
        r for r in in_doubt if r.text in present and r.wording is not None and int(r.wording) not in no_shorter
    }

    stripper = Stripper(corpus, corpus.strip)
    leaky = [row for row in rows.tolist() if row < len(corpus) and corpus.strip.patterns and stripper.leaks(row)]
    label_of = dict(zip(corpus.source_keys[leaky].tolist(), corpus.texts["label"].iloc[leaky], strict=True))
    leaked = [
        r.label is None and r.text in label_of and (r.wording is None or int(r.wording) in unstripped) for r in reviews
    ]
    reviews = [r._replace(label=label_of[r.text]) if saw else r for r, saw in zip(reviews, leaked, strict=True)]
    return reviews, sum(leaked), on_cut_texts
