"""Guessing what a row of the table is: the header, a message of a ticket, or one of a labelled group."""

import re

import pandas as pd

from casekit.corpus.text import join_parts, word_counts
from casekit.init.roles import Roles, header_words
from casekit.tables.names import fold, fold_ids

_TICKET_WORDS = {"ticket", "case", "conversation", "thread", "issue", "incident", "chat"}
_KEY_WORDS = {"id", "key", "no", "nr", "number", "ref"}
_ONE_LABEL = 0.95  # the share of tickets whose rows agree; the others were moved to another class on the way
_FEWEST_TICKETS = 5  # with several rows; fewer agree by chance
_SENTENCE_WORDS = 4  # a header that is no question seldom has as many
_NUMBER_OR_DATE = r"\d[\d/.:TZ +-]*"


def header_is_a_row(table: pd.DataFrame, roles: Roles) -> bool:
    """Whether the text's header is as long as a text, and stands beside one of the labels, a number or a date."""
    text = roles.text[-1]
    label = roles.columns["label"]
    if len(text.split()) < min(_SENTENCE_WORDS, word_counts(table[text].head(100)).median()):
        return False
    first = table.columns[0]
    is_numbered = all(re.fullmatch(_NUMBER_OR_DATE, cell) for cell in [first, *table[first].head(100)])
    return bool((table[label] == label).any()) or (is_numbered and "?" not in text)


def label_changes_at_each_mention(labels: pd.Series) -> bool:
    """Whether it starts on the first row, is mostly blank, and is hardly ever the same twice running."""
    written = labels[labels.str.strip() != ""]
    is_sparse = 1 < len(written) <= len(labels) / 2 and written.index[0] == labels.index[0]
    return is_sparse and (written == written.shift()).mean() < 0.05


def written_once_a_group(table: pd.DataFrame, roles: Roles) -> list[str]:
    """The label's column and those of the levels before it, if each label is written just once, over its rows.

    A file that is only labelled in part repeats its labels, or has them close together.
    """
    label = roles.columns["label"]
    table = table[join_parts(table, roles.text) != ""]  # without the lines of subtotals
    is_written = table[label].str.strip() != ""
    if not label_changes_at_each_mention(table[label]) or not table[label][is_written].map(fold).is_unique:
        return []
    if is_written.cumsum().value_counts().median() < 2:
        return []
    before = table.loc[:, :label].apply(lambda column: column.str.strip() != "")
    return [name for name, filled in before.items() if filled.iloc[0] and not filled[~is_written].any()]


def ticket_column(table: pd.DataFrame, roles: Roles) -> str | None:
    """An id that repeats with other texts and the same label. A class's code does too, but has no more values."""
    labels = table[roles.columns["label"]].str.strip()
    taken = {*roles.text, *roles.columns.values(), roles.twin}
    names = [
        name for name in table.columns if name not in taken and {*header_words(name)} & (_KEY_WORDS | _TICKET_WORDS)
    ]
    for name in sorted(names, key=lambda name: not names_a_ticket(name)):
        rows = pd.DataFrame(
            {"id": fold_ids(table[name]), "text": table[roles.text[-1]], "label": labels.where(labels != "")}
        )
        counts = rows[rows["id"] != ""].groupby("id").nunique()
        several = counts[counts["text"] > 1]
        is_common = len(several) >= max(_FEWEST_TICKETS, len(counts) / 10) and len(counts) > 2 * labels.nunique()
        if is_common and (several["label"] <= 1).mean() >= _ONE_LABEL:
            return name
    return None


def names_a_ticket(header: str) -> bool:
    """Such as `Ticket ID`. A customer's id may repeat with one label too, and so may `Issue type`."""
    words = set(header_words(header))
    return bool(words & _TICKET_WORDS) and words <= _TICKET_WORDS | _KEY_WORDS
