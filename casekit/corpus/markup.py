"""Reading HTML mail as its text."""

import pandas as pd

# A text that opens with a page's own markup, or has paragraphs or line breaks in several places. A bug report
# that only mentions a tag is left as it is.
_BREAK = r"(?:<br ?/?>|</p>|</div>)"
_HTML = rf"(?is)^\s*<(?:!doctype html|html|head|body|meta|style|div|p|table|span|font)[\s>]|{_BREAK}.*{_BREAK}"
_BLOCKS = "p, div, br, li, tr, td, th, h1, h2, h3, h4, h5, h6, blockquote, pre"


def without_markup(texts: pd.Series) -> pd.Series:
    """The same Series if no text is HTML."""
    tagged = texts[texts.str.contains("<", regex=False)]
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
