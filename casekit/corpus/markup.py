"""Reading HTML mail as its text, and a list of chat turns as a transcript."""

from typing import Any

import pandas as pd

from casekit.tables.cells import parsed

# A text that opens with a page's own markup, or has paragraphs or line breaks in several places. A bug report
# that only mentions a tag is left as it is.
_BREAK = r"(?:<br ?/?>|</p>|</div>)"
_HTML = rf"(?is)^\s*<(?:!doctype html|html|head|body|meta|style|div|p|table|span|font)[\s>]|{_BREAK}.*{_BREAK}"
_BLOCKS = "p, div, br, li, tr, td, th, h1, h2, h3, h4, h5, h6, blockquote, pre"
_SPEAKER = ("role", "from", "speaker", "author", "sender", "name")
_UTTERANCE = ("content", "text", "value", "message", "body", "utterance")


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
