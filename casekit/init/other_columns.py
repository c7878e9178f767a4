"""Guessing whose answers the other columns of class names hold: coders', models', gold, or another question's."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

import pandas as pd

from casekit.corpus.sets import recorded_labels
from casekit.init.roles import Roles, header_words, looks_like_gold, predicted_bits, prose_columns
from casekit.tables.names import fold

ROWS_INSPECTED = 2000  # enough to tell what a column holds
_MIN_CLASS_NAME_SHARE = 0.8  # a model's column may hold some answers that are off the list
_CHANCE_KAPPA = 0.2  # under it, agreement is "slight" on Landis and Koch's scale
_LEAST_BITS = 0.1  # a text predicts this much of any column by chance
_CODER = re.compile(r"\b(coder|annotator|rater|reviewer|labell?er|kodierer|codeur)(\d+|[a-z])?\b")
_MODEL = re.compile(r"\b(model|pred(iction|icted)?|llm|ai|auto|gpt|bot|run)\d*\b")


@dataclass
class OtherAnswers:
    """`coders` are people's columns beside a label that is not one of them."""

    recorded: list[str] = field(default_factory=list)
    predictions: list[str] = field(default_factory=list)
    gold: list[str] = field(default_factory=list)
    coders: list[str] = field(default_factory=list)


def names_a_coder(header: str) -> bool:
    words = " ".join(header_words(header))
    return bool(_CODER.search(words)) and not _MODEL.search(words) and not looks_like_gold(header)


def sharing_the_labels(table: pd.DataFrame, label: str) -> list[str]:
    """The columns, the label's among them, whose cells are mostly labels."""
    labels = set(map(fold, table[label].unique())) - {""}

    def holds_labels(cells: pd.Series) -> bool:
        cells = cells[cells.str.strip() != ""].head(ROWS_INSPECTED)
        return cells.str[:500].map(fold).isin(labels).mean() > 0.5

    return [name for name, cells in table.items() if name == label or holds_labels(cells)]


def coders_columns(names: Sequence[str], label: str) -> list[str]:
    """Of the columns that share the labels, those that are headed as coders, if the label's is."""
    return [name for name in names if names_a_coder(name)] if names_a_coder(label) else []


def other_questions(table: pd.DataFrame, roles: Roles, names: Sequence[str]) -> dict[str, str]:
    """Of the columns that share the labels, those that belong to another text, with that text's column.

    Either their headers differ from ours alike, as `Q2_code` and `Q2_text` do; or the column agrees with the label only
    by chance, and the other text predicts it better. That alone would also be true of a model's explanations.
    """
    label = roles.columns["label"]
    table = table.head(ROWS_INSPECTED)
    others = [name for name in names if name != label and not looks_like_gold(name)]
    texts = prose_columns(table.drop(columns=[*roles.text, *names])) if others else []

    def difference(header: str, ours: str) -> tuple[set[str], set[str]]:
        theirs, own = (set(re.findall(r"\d+|[^\d ]+", " ".join(header_words(name)))) for name in (header, ours))
        return theirs - own, own - theirs

    found = {}
    for name in others if texts else []:
        rows = table[(table[name] != "") & (table[label] != "")]
        if alike := [text for text in texts if difference(text, roles.text[-1]) == difference(name, label)]:
            found[name] = alike[0]
        elif len(rows) > 1 and _kappa(rows[name], rows[label]) < _CHANCE_KAPPA:
            own = predicted_bits(rows, roles.text, [name])[name]
            bits = {
                text: predicted_bits(rows, [text], [name])[name] for text in texts if rows[text].ne("").mean() > 0.5
            }
            if bits and max(bits.values()) > 2 * own + _LEAST_BITS:
                found[name] = max(bits, key=lambda text: bits[text])
    return found


def _kappa(first: pd.Series, second: pd.Series) -> float:
    by_chance = (first.value_counts(normalize=True) * second.value_counts(normalize=True)).sum()
    return float(((first == second).mean() - by_chance) / max(1 - by_chance, 1e-9))


def other_answers(table: pd.DataFrame, roles: Roles, find: Callable[[str], int]) -> OtherAnswers:
    """Columns of class names are predictions, unless headed as gold or a coder; columns of sets are recorded judges."""

    def first_name(cell: str) -> str:
        return cell if find(cell) >= 0 else (recorded_labels(cell.strip(), "|", lambda _: False) or [""])[0]

    found = OtherAnswers()
    label = table[roles.columns["label"]].head(ROWS_INSPECTED).map(fold)
    taken = [*roles.text, *roles.columns.values(), *roles.offered.values(), *roles.follows, *roles.other_questions]
    for name in table.columns.difference(taken, sort=False):
        if looks_like_gold(name):
            if any(find(first_name(cell)) >= 0 for cell in table[name].unique() if cell.strip()):
                found.gold.append(name)
            continue
        column = table[name].head(ROWS_INSPECTED)
        cells = [cell for cell in column if cell.strip() and cell != "[]"]
        agreement = (column.map(fold) == label).mean()
        if not cells or agreement == 1:  # a copy of the label would score a perfect 1
            continue
        first_names = [*map(first_name, cells)]
        if sum(find(first) >= 0 for first in first_names) <= _MIN_CLASS_NAME_SHARE * len(first_names):
            continue
        if any(find(cell) < 0 and ("|" in cell or cell.startswith("[")) for cell in cells):
            found.recorded.append(name)
        # Any column of small numbers, such as a priority, would pass for predictions of numbered classes.
        elif not all(first.isdigit() for first in first_names) or agreement > 0.5:
            (found.coders if names_a_coder(name) else found.predictions).append(name)
    return found
