"""People as judges: their stored answers, laid over rows."""

import json
from collections.abc import Sequence

import numpy as np
import pandas as pd

from casekit.analysis.answers import Answers, State, set_matrix
from casekit.analysis.sets import at, one_hot, only_rows
from casekit.corpus.rubric import Rubric
from casekit.store.store import Review
from casekit.tables.names import fold

STAYS, UNSORTED = -1, -2


class People:
    """Stored answers, read under today's rubric.

    An answer settles a row if the row's label was among the classes that the reviewer chose from. So a new class
    leaves the answers on all other rows in force. In each method, `keys` has every key that a row's text may have.
    """

    def __init__(self, reviews: Sequence[Review], rubric: Rubric) -> None:
        def classes(cell: str) -> list[int]:
            return [k for k in map(rubric.find, json.loads(cell) or []) if k >= 0]

        table = pd.DataFrame(reviews, columns=Review._fields).astype({"text": np.int64, "blind": bool})
        table["choice"], choices = pd.factorize(table["labels"])
        table["offer"], offers = pd.factorize(table["offered"])
        self._table = table.assign(told=table["labels"] != "null").rename_axis("order").reset_index()
        self._chosen = set_matrix([*map(classes, choices), []], len(rubric.classes))
        self._offered = set_matrix([*map(classes, offers)], len(rubric.classes))
        self.has_format_1 = bool(table["owner"].isna().any())

    def __len__(self) -> int:
        return len(self._table)

    def answers(self, keys: Sequence[np.ndarray], labels: np.ndarray, sets_only: bool = False) -> list[Answers]:
        """Each reviewer's latest answer that settles each row. "Cannot tell" is unsure of the label.

        With `sets_only`, just the blind answers that name every acceptable class.
        """
        matches, people = self._matches(keys, labels), []
        if sets_only:
            matches = matches[matches["blind"] & matches["told"]]
        for reviewer, own in matches.groupby("reviewer", sort=False):
            latest = own.sort_values(["settles", "order"]).drop_duplicates("row", keep="last")
            settled = latest[latest["settles"]]
            state, choice = np.zeros(len(labels), dtype=np.int8), np.full(len(labels), self._chosen.shape[0] - 1)
            state[latest["row"]] = np.where(latest["settles"], State.ANSWERED, State.OFF_LIST)
            choice[settled["row"]] = settled["choice"]
            untold = np.zeros(len(labels), dtype=bool)
            untold[settled["row"][~settled["told"]]] = True
            unsure = only_rows(one_hot(labels.clip(0), self._chosen.shape[1]), untold)
            people.append(Answers(str(reviewer), "human", state, self._chosen[choice], unsure))
        return people

    def picked(self, keys: Sequence[np.ndarray], labels: np.ndarray) -> np.ndarray:
        """For a row that was first answered in the fix queue, the share of blind answers before that; else NaN."""
        matches = self._matches(keys, labels).sort_values("order").drop_duplicates("row")
        blind_order = np.unique(matches.loc[matches["blind"], "order"])
        first = matches[~matches["blind"]].set_index("row")["order"]
        picked = np.full(len(labels), np.nan)
        picked[first.index] = np.searchsorted(blind_order, first) / max(1, len(blind_order))
        return picked

    def sorted_into(self, keys: np.ndarray, catch_alls: pd.Series) -> np.ndarray:
        """For each catch-all row, the class that was last chosen for it, STAYS, or UNSORTED.

        A decision on the same text under another label says nothing of this row.
        """
        decided = self._table[~self._table["blind"]]
        decided = decided.assign(shown=[fold(json.loads(offer)[0]) for offer in decided["offered"]])
        latest = decided.drop_duplicates(["text", "shown"], keep="last")
        chosen = self._chosen[latest["choice"].to_numpy()]
        first = np.where(np.diff(chosen.indptr) > 0, np.append(chosen.indices, 0)[chosen.indptr[:-1]], STAYS)
        place = {pair: i for i, pair in enumerate(zip(latest["text"], latest["shown"], strict=True))}
        rows = zip(keys.tolist(), catch_alls.map(fold), strict=True)
        return np.append(first, UNSORTED)[[place.get(row, -1) for row in rows]]

    def set_aside(
        self, keys: Sequence[np.ndarray], labels: np.ndarray, owner: str, catch_alls: np.ndarray
    ) -> dict[str, int]:
        """How many of the answers given for `owner` settle none of these rows and sort no catch-all, by reason."""
        own = self._table[self._table["owner"].isna() | (self._table["owner"] == owner)]
        own = own[own["blind"] | ~own["text"].isin(catch_alls)]
        matches = self._matches(keys, labels)
        used = pd.MultiIndex.from_frame(matches.loc[matches["settles"], ["reviewer", "text"]])
        given = pd.MultiIndex.from_frame(own[["reviewer", "text"]]).unique()
        present = np.isin(given[~given.isin(used)].get_level_values("text"), keys)
        counts = {"label_not_offered": int(present.sum()), "text_gone": int((~present).sum())}
        return {reason: count for reason, count in counts.items() if count}

    def _matches(self, keys: Sequence[np.ndarray], labels: np.ndarray) -> pd.DataFrame:
        """A line for each answer and each row that has its text. Answers on another rubric altogether have none."""
        table = self._table[np.diff(self._offered.indptr)[self._table["offer"]] > 0]
        rows = pd.concat(pd.DataFrame({"text": own})[np.isin(own, table["text"])] for own in keys)
        matches = table.merge(rows.rename_axis("row").reset_index(), on="text")
        if matches.empty:
            return matches.assign(settles=False)
        matches["settles"] = at(self._offered[matches["offer"].to_numpy()], labels[matches["row"]]) > 0
        # A decision on one label says nothing of a copy of the text that is filed elsewhere.
        return matches[matches["settles"] | matches["blind"]]
