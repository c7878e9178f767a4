"""The rows that the report holds, and the links that lead from a count to just the rows that it counts."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any
from urllib.parse import urlencode

import numpy as np
import pandas as pd

from casekit.corpus.corpus import Status
from casekit.corpus.masking import mask, masked_apart
from casekit.corpus.rubric import Rubric
from casekit.corpus.selection import INVALID_CODE
from casekit.corpus.stray_labels import masked_labels
from casekit.evidence.evidence import Evidence
from casekit.evidence.verdict_table import open_suggestions, verdict_table
from casekit.stats.answers import Answers, State

FILTERS = ("verdict", "label", "suggested", "parent", "group", "native", "split", "cause")
FLAGGED = ("confirmed", "suspected")
_MOST_FLAGGED = 3000
_MOST_FOR_ADVICE = 1000


@dataclass(frozen=True)
class Rows:
    """`table` is masked, and indexed by place among the corpus's labels followed by its catch-all rows.

    `advice` has the places of the rows that each piece of advice is about.
    """

    table: pd.DataFrame
    advice: Sequence[np.ndarray] = ()

    def shortened(self, share: float) -> "Rows":
        return replace(self, table=self.table.head(int(len(self.table) * share)))

    def link(self, count: int, **filters: str) -> str | None:
        """To the rows with these values. If the page holds fewer than `count`, the address says how many there are."""
        held = np.ones(len(self.table), dtype=bool)
        for key, value in filters.items():
            wanted = FLAGGED if (key, value) == ("verdict", "flagged") else [value]
            held &= self.table[key].isin(wanted).to_numpy() if key in self.table else False
        return _address(filters, int(held.sum()), count)

    def advice_number(self, members: np.ndarray) -> int:
        return 1 + [places is members for places in self.advice].index(True)

    def link_to_advice(self, members: np.ndarray) -> str | None:
        held = int(self.table.index.isin(members).sum())
        return _address({"advice": str(self.advice_number(members))}, held, len(members))

    def choices(self, key: str) -> list[str]:
        values = set(self.table.get(key, ())) - {""}
        return sorted(values | {"flagged"} if key == "verdict" and values & set(FLAGGED) else values)

    def records(self) -> list[dict[str, Any]]:
        numbers: dict[int, list[str]] = {place: [] for place in self.table.index}
        for number, places in enumerate(self.advice, 1):
            for place in places[np.isin(places, self.table.index)]:
                numbers[place].append(str(number))
        advice = [" ".join(own) for own in numbers.values()]
        return [{str(k): v for k, v in row.items()} for row in self.table.assign(advice=advice).to_dict("records")]


def _address(filters: dict[str, str], held: int, count: int) -> str | None:
    """None where masking has made two names one, so that the link would show too many."""
    if not 0 < held <= count:
        return None
    return "#rows?" + urlencode(filters | ({"of": str(count)} if held < count else {}))


def label_verdicts(evidence: Evidence) -> pd.DataFrame:
    """The table of verdicts, in which `confirmed` and `suspected` take the verdict's place."""
    table = verdict_table(evidence).reset_index(drop=True)
    return table.assign(verdict=table["verdict"].mask(table["standing"] != "", table["standing"]))


def report_rows(evidence: Evidence, verdicts: pd.DataFrame, advice: Sequence[np.ndarray]) -> Rows:
    """If there is no room for all, flagged rows are kept first, then those of the advice, and last the doubtful."""
    corpus = evidence.corpus
    labels = len(corpus.labels)
    worst = evidence.shown.worst(_MOST_FLAGGED) if evidence.shown.ranked else np.zeros(0, dtype=int)
    is_flagged = verdicts["verdict"].iloc[worst].isin(FLAGGED).to_numpy()
    places = pd.unique(np.concatenate([worst[is_flagged], *(rows[:_MOST_FOR_ADVICE] for rows in advice), worst]))
    of_labels = places[places < labels]
    of_catch_alls = places[places >= labels]

    everyone = evidence.panel.certification.chosen + evidence.people.reviewers
    shown_as = masked_apart(judge.name for judge in everyone)
    by_judge = {shown_as[judge.name]: _sets(judge, of_labels, corpus.rubric) for judge in everyone}
    sets = [{name: own[i] for name, own in by_judge.items() if own[i]} for i in range(len(of_labels))]
    excluded = corpus.needing_a_class[of_catch_alls - labels]
    catch_alls = corpus.texts[["id", "text", "label"]].iloc[excluded]
    catch_alls["label"] = catch_alls["label"].map(masked_labels(catch_alls["label"], corpus.rubric))
    kept = verdicts.columns.intersection(["id", "text", "reason", *FILTERS])
    titles = np.array([*corpus.rubric.titles, ""])
    catch_alls["verdict"] = np.where(corpus.status[excluded] == Status.INVALID_CODE, INVALID_CODE, "catch-all")
    catch_alls["suggested"] = titles[open_suggestions(evidence)[excluded]] if len(excluded) else ""
    parts = [verdicts.loc[of_labels, kept].assign(sets=sets), catch_alls.set_axis(of_catch_alls)]
    table = pd.concat(parts).loc[places].astype(object).fillna("")
    private = table.columns.intersection(["text", "id", "group", "native", "reason"])
    masked = {key: mask(table[key].astype("str")) for key in private}
    return Rows(table.assign(**masked), advice)


def _sets(judge: Answers, rows: np.ndarray, rubric: Rubric) -> list[str]:
    accept = judge.accept[rows]
    return [
        ", ".join(rubric.titles[k] for k in classes) or "no class fits"
        if state == State.ANSWERED
        else f"failed ({State(state).name.lower()})"
        if state
        else ""
        for state, classes in zip(judge.state[rows], np.split(accept.indices, accept.indptr[1:-1]), strict=False)
    ]
