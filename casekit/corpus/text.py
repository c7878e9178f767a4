"""The informativeness filter, and texts made of several parts."""

import re
from collections.abc import Sequence

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from casekit.corpus.config import Filter


def informative(texts: pd.Series, rule: Filter) -> pd.Series:
    """Which texts are long enough and have enough words besides shorthand."""
    words = texts
    if rule.shorthand:
        phrases = "|".join(re.escape(phrase) for phrase in sorted(rule.shorthand, key=len, reverse=True))
        words = texts.str.replace(rf"(?i)\b(?:{phrases})(?:\W|$)", " ", regex=True)
    count = pc.count_substring_regex(pa.array(words, type=pa.large_string()), r"\pL{2,}")
    return (texts.str.len() >= rule.min_chars) & (count.to_numpy(zero_copy_only=False) >= rule.min_words)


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
