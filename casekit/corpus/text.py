"""Masking, the informativeness filter, and texts made of several parts."""

import re
from collections.abc import Sequence

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from casekit.corpus.config import Filter

# Arrow's regular expressions take linear time on any text. They have no look-around, so the characters on
# either side of a number are captured and put back.
_GAP = r"[\s\x{00A0}.\-\x{2010}-\x{2015}/]"
_NUMBERS = [
    ("card", rf"\d{{4}}(?:{_GAP}{{0,2}}\d{{4}}){{3}}\d{{0,3}}|\d{{4}}{_GAP}?\d{{6}}{_GAP}?\d{{4,5}}|\d{{13,19}}"),
    ("phone", rf"\+\d(?:(?:{_GAP}|[()]){{0,2}}\d){{7,14}}"),
    ("phone", rf"(?:1{_GAP}?)?(?:\(\d{{3}}\)|\d{{3}}){_GAP}{{0,3}}\d{{3}}{_GAP}{{0,3}}\d{{4}}"),
    ("ssn", rf"\d{{3}}{_GAP}\d{{2}}{_GAP}\d{{4}}|\d{{9}}"),
    ("phone", rf"\(?0\d{{2,4}}\)?{_GAP}?\d{{3,4}}{_GAP}?\d{{3,4}}|0\d(?:[ .]\d\d){{4}}"),
    ("phone", r"[2-9]\d{2}[.\-]\d{4}"),
]
_EMAIL = r"[\pL\pN._%+'\-]+@[\pL\pN\-]+(?:\.[\pL\pN\-]+)+"


def mask(texts: pd.Series) -> pd.Series:
    """Replace e-mail addresses and phone, card and social-security numbers with placeholders."""
    every = pa.table({"text": pa.array(texts, type=pa.large_string())})["text"].combine_chunks()
    suspect = pc.match_substring_regex(every, r"@|\d(?:\D{0,3}\d){6}")
    masked = pc.replace_substring_regex(every.filter(suspect), _EMAIL, "[email]")
    for name, number in _NUMBERS:
        masked = pc.replace_substring_regex(masked, rf"(^|\D)(?:{number})(\b|\D)", rf"\1[{name}]\2")
    return pd.Series(pd.array(pc.replace_with_mask(every, suspect, masked), dtype="str"), index=texts.index)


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
