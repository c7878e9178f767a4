"""From a row's cells to its text: HTML mail and chat turns as prose, several parts as one, and too short a text."""

import re
from collections.abc import Sequence
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from casekit.corpus.config import Filter
from casekit.stats.char_ngrams import UNSPACED
from casekit.tables.cells import parsed

# A text that opens with a page's own markup, or has paragraphs or line breaks in several places. A bug report
# that only mentions a tag is left as it is.
_BREAK = r"(?:<br ?/?>|</p>|</div>)"
_HTML = rf"(?is)^\s*<(?:!doctype html|html|head|body|meta|style|div|p|table|span|font)[\s>]|{_BREAK}.*{_BREAK}"
_BLOCKS = "p, div, br, li, tr, td, th, h1, h2, h3, h4, h5, h6, blockquote, pre"
_SPEAKER = ("role", "from", "speaker", "author", "sender", "name")
_UTTERANCE = ("content", "text", "value", "message", "body", "utterance")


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


def as_prose(texts: pd.Series) -> pd.Series:
    """The same Series if no text is HTML or a chat."""
    if (listed := texts.str.startswith("[")).any():
        texts = texts.mask(listed, texts[listed].map(_transcript))
    return _without_markup(texts)


def _transcript(cell: str) -> str:
    """A line for each turn, after its speaker. Any other cell stays."""
    turns = parsed(cell) if cell[1:].lstrip().startswith("{") else None
    if not isinstance(turns, list) or not all(isinstance(turn, dict) for turn in turns):
        return cell
    said = [(_field(turn, _SPEAKER), _field(turn, _UTTERANCE)) for turn in turns]
    lines = [f"{speaker}: {words}" if speaker else words for speaker, words in said if words]
    return "\n".join(lines).encode(errors="replace").decode() or cell


def _field(turn: Any, keys: tuple[str, ...]) -> str:
    """It may be a list of parts, or an object, each with such a field of its own."""
    if isinstance(turn, list):
        return " ".join(filter(None, (_field(part, keys) for part in turn)))
    if isinstance(turn, dict):
        return next(filter(None, (_field(turn.get(key), keys) for key in keys)), "")
    return turn.strip() if isinstance(turn, str) else ""


def _without_markup(texts: pd.Series) -> pd.Series:
    tagged = texts[texts.str.contains("<")]  # Arrow finds it sooner as an expression than as a substring
    if tagged.empty:  # compiling the pattern takes longer than filing one text
        return texts
    pages = tagged[tagged.str.contains(_HTML)]
    return texts.mask(texts.index.isin(pages.index), pages.map(_text_of)) if len(pages) else texts


def _text_of(html: str) -> str:
    from selectolax.lexbor import LexborHTMLParser

    page = LexborHTMLParser(html)
    page.strip_tags(["head", "style", "script"], recursive=True)
    for block in page.css(_BLOCKS):
        block.insert_before("\n")
        block.insert_after("\n")
    lines = (" ".join(line.split()) for line in (page.text() or "").splitlines())
    return "\n".join(filter(None, lines))
