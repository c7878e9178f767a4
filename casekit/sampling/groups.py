"""An equal share of a sample for each group.

No stratum is made for that. The groups take turns, each with its own texts in their usual order, so the answers of an
ordinary sample count towards their groups' shares, and an ordinary sample can go on from these.
"""

import numpy as np
import pandas as pd

from casekit.corpus.corpus import Corpus
from casekit.errors import InputError
from casekit.sampling.frame import Frame
from casekit.sampling.selection import ENOUGH_ANSWERS
from casekit.sampling.survey import Survey
from casekit.store.stratum import EXACT

# Among many groups, most of a file could rest on one or two answers, and the overall interval would miss too often.
# So a group's first texts, one for each 5% of the file that it holds, come at a quarter of a plain sample's pace.
_EARLY_TEXTS = 20
_EARLY_PACE = 0.25


def require_groups(corpus: Corpus) -> None:
    if "group" not in corpus.rows:
        raise InputError(
            "--each-group needs groups, and this corpus has none. Name their column under `columns.group` in "
            "corpus.yaml, or leave the option out."
        )


def answers_due(survey: Survey) -> int:
    """The random answers that it takes for every group to have enough, or to have no text left."""
    group, names = survey.frame.facet("group")

    def texts(lines: np.ndarray) -> np.ndarray:
        pairs = pd.DataFrame({"group": group, "text": survey.frame.text})[lines & (group >= 0)]
        return np.bincount(pairs.drop_duplicates()["group"], minlength=len(names))

    lacking = ENOUGH_ANSWERS - texts(survey.selection.drawn & survey.votes.decided)
    return int(lacking.clip(0, texts(survey.frame.present & ~survey.votes.judged)).sum())


def plain_size(corpus: Corpus, rows: int) -> int:
    """The size of a plain sample whose overall rate is as precise as that of so many `rows` in equal shares (Kish)."""
    sizes = np.sort(np.bincount(corpus.facet("group")[0]))
    if rows <= len(sizes):
        return rows
    rows_by_then = np.cumsum(sizes) + sizes * np.arange(len(sizes))[::-1]  # when each group runs out
    drawn = np.minimum(sizes, np.interp(rows, np.append(0, rows_by_then), np.append(0, sizes)))
    return max(1, min(rows, round(sizes.sum() ** 2 / (sizes**2 / drawn).sum())))


def taking_turns(frame: Frame, lines: np.ndarray) -> np.ndarray:
    """The `lines`, which are in the order of asking, with each group's nth text before any group's next.

    The first text of every group in every stratum comes before all others, as `chances_by_cell` expects. A large
    group's earliest texts may go out of turn, and a group that has gone is left out.
    """
    group_then = np.zeros(len(frame), dtype=int)
    for stratum, own in zip(frame.strata, frame.queued, strict=True):
        group_then[own] = stratum.groups[frame.position[own]]
    cell = _cells(frame, group_then)
    group = _successors(frame).reindex(cell, fill_value=-1).to_numpy()
    lines = lines[group[lines] >= 0]

    text = pd.factorize(frame.stratum[lines].astype(np.int64) << 32 | frame.position[lines])[0]
    one_a_text = lines[np.unique(text, return_index=True)[1]]
    texts = pd.DataFrame({"group": group[one_a_text], "later": pd.Index(cell[one_a_text]).duplicated()})
    nth = texts.sort_values("later", kind="stable").groupby("group").cumcount().sort_index().to_numpy()
    place = np.argsort(np.argsort(nth * texts["later"].to_numpy(), kind="stable"))

    weight = np.bincount(frame.corpus.facet("group")[0], frame.weight[frame.today])
    share = (weight / weight.sum())[texts["group"]]
    is_early = nth + 1 <= _EARLY_TEXTS * share
    place = np.where(is_early, np.minimum(place, (nth + 1) / (_EARLY_PACE * share)), place)
    return lines[np.lexsort((text, place[text]))]


def regrouped(frame: Frame) -> list[int]:
    """The strata that cannot tell some group of today's from another, as when the column was named after the draw."""
    labels = np.flatnonzero(frame.position[frame.today] != EXACT)
    group = frame.corpus.facet("group")[0][labels]
    has_moved = _successors(frame).reindex(_cells(frame, frame.group_then)[labels]).to_numpy() != group
    is_hidden = 2 * np.bincount(group, has_moved) > np.bincount(group)
    return np.unique(frame.stratum[labels[has_moved & is_hidden[group]]]).tolist()


def _successors(frame: Frame) -> pd.Series:
    """For each cell, the group that most of its labels are in today. It may have been renamed, or joined another."""
    labels = np.flatnonzero(frame.position[frame.today] != EXACT)
    cell = _cells(frame, frame.group_then)[labels]
    pairs = pd.DataFrame({"cell": cell, "group": frame.corpus.facet("group")[0][labels]})
    return pairs.value_counts().reset_index().drop_duplicates("cell").set_index("cell")["group"]


def _cells(frame: Frame, group_then: np.ndarray) -> np.ndarray:
    return frame.stratum.astype(np.int64) << 32 | group_then
