"""The newest message of a thread, without its signature and disclaimer. quotequail finds where quoting starts."""

import re
from collections.abc import Callable

import quotequail

from casekit.corpus.cleaning.substance import FOLLOW_UP, GREETING
from casekit.stats.char_ngrams import UNSPACED

_MOST_LINES = 200
_LONGEST_LINE = 400  # looked at for a quote's start; the library's patterns are slow on more
_DEEPEST = 5  # messages in a row that say too little

_DELIMITER = re.compile(
    r"^(?:-- |(?:sent from my|get outlook for|von meinem|envoyé de mon|enviado desde) .{0,40})\r?$", re.I
)
_SIGN_OFF = re.compile(
    r"--|(?:(?:many |with |kind |best |warm |yours )*(?:thanks|thank you|regards|wishes|sincerely|cheers)|best"
    r"|(?:mit )?(?:freundlichen?|viele|beste|liebe) grü(?:ß|ss)en?|cordialement|(?:un )?saludos?|atentamente"
    r"|met vriendelijke groet(?:en)?)[,.!]?",
    re.I,
)
_DISCLAIMER = re.compile(
    r"\W*(?:(?:confidentiality notice|disclaimer)\b"
    r"|(?:this|the information (?:contained )?in this|diese|ce|este) (?:e-?mail|message|communication"
    r"|nachricht|mensaje).{0,200}(?:confiden[tc]i|privileged|intended (?:only|solely)|vertraulich))",
    re.I,
)

_SIGNATURE_WORDS = 4
_SIGNATURE_LINES = 8  # a longer line that ends as a sentence does is a postscript

# A message says too little if it has under _LEAST_WORDS, or under two that any follow-up would not have.
_LEAST_WORDS = 4
_POINTS_BELOW = re.compile(r"\bsee (?:\w+ ){0,2}below|\b(?:e?-?mail|message) below|\bforward(?:ed|ing)\b|\bfyi\b", re.I)


def is_mail(text: str) -> bool:
    """Whether it quotes an earlier message under a header, or ends as mail programs make it end."""
    lines = text.split("\n")[1:_MOST_LINES]
    if any(_DELIMITER.match(line) or _DISCLAIMER.match(line) for line in lines):
        return True
    return bool(lines) and _unwrapped(text).get("type") in ("reply", "forward")


def newest_message(text: str, tidy: Callable[[str], str], depth: int = 0) -> str:
    """With what it quotes, if it says too little. `tidy` takes whatever else is unwanted out of one message."""
    parts = _unwrapped(text)
    if not parts or (parts["type"] == "quote" and "text_bottom" in parts):  # a quotation within the message
        return tidy(_without_signature(text))
    own = [tidy(_without_signature(parts.get(place, ""))) for place in ("text_top", "text_bottom")]
    message = "\n".join(filter(None, own))
    if not (_says_too_little(message) or _POINTS_BELOW.search(message)) or depth == _DEEPEST:
        return message
    earlier = [parts.get("subject", ""), newest_message(parts.get("text", ""), tidy, depth + 1)]
    return "\n".join(filter(None, [message, *earlier]))


def _unwrapped(text: str) -> dict[str, str]:
    lines = text.replace("\r\n", "\n").split("\n")
    start = "\n".join(line[:_LONGEST_LINE] for line in lines[:_MOST_LINES])
    parts = (quotequail.unwrap(start) and quotequail.unwrap("\n".join(lines))) or {}
    # "On Monday my neighbour wrote:" is prose. A mail program gives a date or an address, or marks what it quotes.
    header = " ".join(value for key, value in parts.items() if not key.startswith("text"))
    is_prose = parts.get("type") == "reply" and not re.search(r"[\d@]", header) and "\n>" not in text
    return {} if is_prose else parts


def _without_signature(message: str) -> str:
    lines = message.strip().split("\n")
    ends = (i for i, line in enumerate(lines) if _DELIMITER.match(line) or (i and _DISCLAIMER.match(line)))
    lines = lines[: next(ends, None)]
    for i, line in enumerate(lines):
        after = (
            [other.strip() for other in lines[i + 1 :] if other.strip()] if _SIGN_OFF.fullmatch(line.strip()) else None
        )
        if after is not None and len(after) <= _SIGNATURE_LINES and not any(map(_is_a_sentence, after)):
            return "\n".join(lines[:i]).strip()
    return "\n".join(lines).strip()


def _is_a_sentence(line: str) -> bool:
    return len(line.split()) > _SIGNATURE_WORDS and line.endswith(tuple(".?!")) and "|" not in line


def _says_too_little(message: str) -> bool:
    body = " ".join(line for line in message.split("\n") if not GREETING.fullmatch(line.strip()))
    words = re.findall(rf"[{UNSPACED}]{{1,2}}|[^\W\d_]+", body.lower())
    return len(words) < _LEAST_WORDS or sum(not FOLLOW_UP.fullmatch(word) for word in words) < 2
