"""The informativeness filter, and texts made of several parts."""

import re
from collections.abc import Sequence

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from casekit.analysis.char_ngrams import UNSPACED
from casekit.corpus.config import Filter


def informative(texts: pd.Series, rule: Filter) -> pd.Series:
    """Which texts are long enough and have enough words besides shorthand."""
    without_shorthand = texts
    if rule.shorthand:
        phrases = "|".join(re.escape(phrase) for phrase in sorted(rule.shorthand, key=len, reverse=True))
        without_shorthand = texts.str.replace(rf"(?i)\b(?:{phrases})(?:\W|$)", " ", regex=True)
        for phrase in filter(re.compile(f"[{UNSPACED}]").search, rule.shorthand):  # these have no word boundaries
            without_shorthand = without_shorthand.str.replace(phrase, " ")
    return (lengths(texts) >= rule.min_chars) & (word_counts(without_shorthand) >= rule.min_words)


def word_counts(texts: pd.Series) -> pd.Series:
    """Runs of two or more letters. In a script without spaces, two characters count as a word."""
    return _count(texts, rf"[^\PL{UNSPACED}]{{2,}}") + _count(texts, f"[{UNSPACED}]") // 2


def lengths(texts: pd.Series) -> pd.Series:
    """In letters' worth: a Chinese or Japanese character says as much as about three."""
    return texts.str.len() + 2 * _count(texts, f"[{UNSPACED}]")


def _count(texts: pd.Series, pattern: str) -> pd.Series:
    return pd.Series(
        pc.count_substring_regex(pa.array(texts, type=pa.large_string()), pattern).to_numpy(), index=texts.index
    )


def join_parts(table: pd.DataFrame, columns: Sequence[str]) -> pd.Series:
    """One text from its columns. With several, each filled part is a paragraph that starts with its name."""
    if len(columns) == 1:
        texts = table[columns[0]]
        padded = (texts.str[:1].str.isspace() | texts.str[-1:].str.isspace()).any()
        return texts.str.strip() if padded else texts  # a copy of every text can be a gigabyte
    joined = pd.Series("", index=table.index, dtype="str")
    for name in columns:
        part = table[name].str.strip()
        joined += (f"{name}: " + part + "\n\n").where(part != "", "")
    return joined.str.strip()


def split_parts(text: str, names: Sequence[str]) -> dict[str, str]:
    """The named parts of a text that `join_parts` made."""
    pieces = re.split(rf"(?:^|\n\n)({'|'.join(map(re.escape, names))}): ", text) if names else []
    return dict(zip(pieces[1::2], pieces[2::2], strict=True))
