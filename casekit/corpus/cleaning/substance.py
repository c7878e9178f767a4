"""Whether a scrap of text says anything of its topic, or is only a greeting, a place or a plea for an answer."""

import re

from casekit.stats.char_ngrams import UNSPACED

GREETING = re.compile(
    r"(?:hi|hello|hey|dear|good (?:morning|afternoon)|hallo|bonjour|hola)\b(?: [\w.]+){0,3}[,!:]?", re.I
)
FOLLOW_UP = re.compile(
    r"a|about|again|all|am|an|and|any|anyone|are|as|at|attached|back|been|before|below|broken|but|can|chasing|could|did|do"
    r"|does|doesn|error|failing|fixed|follow|following|for|forwarded|forwarding|from|fyi|getting|happening|has|have"
    r"|having|help|here|i|in|into|is|isn|issue|it|just|look|luck|m|me|my|news|no|not|now|of|on|one|please|problem|resolved"
    r"|s|same|see|someone|sorry|still|t|take|thank|thanks|that|the|there|this|to|today|unfortunately|up|update|waiting|was"
    r"|we|with|work|working|yet|you|your|ago|answer|anything|days|email|heard|message|nobody|nothing|replied|reply"
    r"|response|sent|since|week|weeks"
)
_LONGEST_SCRAP = 120  # characters: room for a greeting and two addresses
_STREET = (
    r"(?i:st|street|ave?|avenue|rd|road|dr|drive|ln|lane|blvd|boulevard|ct|court|pl|place|way|ter|terr|terrace|hwy"
    r"|highway|cir|circle|pkwy|close|crescent|square|row|hill)\b"
)
_PLACE = re.compile(
    rf"(?:\b\d\S* (?:[\w'.]+ ){{1,2}}|(?:\b[A-Z\d][\w'.]* (?:(?:and|&) )?){{1,3}}){_STREET}(?:, [A-Z]\w+\b(?! [a-z]))*"
    r"|\b\w+(?i:straße|strasse|str\.|weg|platz|straat|gatan)|\b(?i:rue|calle|avenida|via) (?:\w+ ){0,2}[A-Z]\w+"
)
_FILLER = re.compile(
    r"near|outside|opposite|behind|corner|by|apt|flat|unit|block|number|nr|[ns][ew]?|[ew]|ticket|ref|case|request"
    r"|report|reported|urgent|asap|hi|hello|hey|team|re|fwd?"
)


def says_nothing(text: str) -> bool:
    if len(text) > _LONGEST_SCRAP:
        return False
    lines = (line for line in _PLACE.sub(" ", text).split("\n") if not _is_a_bare_greeting(line.strip()))
    words = re.findall(rf"[{UNSPACED}]|\b[^\W\d_]+\b", " ".join(lines).lower())
    return all(FOLLOW_UP.fullmatch(word) or _FILLER.fullmatch(word) for word in words)


def _is_a_bare_greeting(line: str) -> bool:
    """Without its comma, "Hi printer jammed" would pass for one."""
    return line.endswith(",") and bool(GREETING.fullmatch(line))
