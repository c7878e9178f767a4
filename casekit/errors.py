"""The errors that a user can act on. Anything else is a bug and keeps its traceback."""

import re
from collections.abc import Iterable
from difflib import get_close_matches

_NEAR = 0.8  # the share of letters in common: one slip in five letters, but not "Street light" for "Street sign"
_WORD = re.compile(r"[^\W_]+")


class CasekitError(Exception):
    """A failure whose message names the cause and the fix. Catch it to catch both kinds.

    Example:
        try:
            study = casekit.load("corpus.yaml")
        except casekit.CasekitError as error:
            print(error)
    """


class InputError(CasekitError):
    """Bad settings, data or files. The CLI exits with 2.

    Example:
        raise casekit.InputError("rows.csv has no column 'text'. Name the right one under columns.text.")
    """


class IncompleteError(CasekitError):
    """The input is fine, but there is no result yet. The CLI exits with 1.

    Example:
        raise casekit.IncompleteError("The export is still being prepared. Run the command again later.")
    """


def quoted(value: object) -> str:
    """A user's value, short and with control characters escaped, for a message."""
    text = str(value)
    return repr(text if len(text) <= 100 else text[:100] + "…")


def listed(values: Iterable[object], most: int = 25) -> str:
    """The first `most` values, quoted, and how many more there are."""
    items = list(values)
    more = f" and {len(items) - most:,} more" if len(items) > most else ""
    return ", ".join(quoted(item) for item in items[:most]) + more


def counted(count: int, one: str, many: str | None = None) -> str:
    """As in `1 row` and `1,200 rows`. `many` is for words that do not just add an s, such as `rows have`."""
    return f"{count:,} {one if count == 1 else many or one + 's'}"


def nearest(word: str, choices: Iterable[str]) -> str:
    """The choice that `word` may be a misspelling of, or the only one that has all of its words; else empty."""
    word = word.lower()[:200]
    by_lower = {choice.lower(): choice for choice in choices}
    if matches := get_close_matches(word, by_lower, n=1, cutoff=_NEAR):
        return by_lower[matches[0]]
    words = set(_WORD.findall(word))
    longer = [choice for lower, choice in by_lower.items() if words and words <= set(_WORD.findall(lower))]
    return longer[0] if len(longer) == 1 else ""


def did_you_mean(word: str, choices: Iterable[str]) -> str:
    """The end of a message, or "" if no choice is near."""
    return f"; did you mean {quoted(near)}?" if (near := nearest(word, choices)) else ""
