"""Guessing, from their names, which labels are no classes. A name that may be a real class stays one."""

import re
from collections.abc import Collection

from casekit.tables.names import fold, whole_number

_CATCH_ALL = re.compile(
    r"(uncategori[sz]ed|unclassified|none of the above)( (issue|request|inquiry|enquiry)s?)?"
    r"|(others?|misc|miscellaneous)( ((issue|request|inquiry|enquiry|problem|question|topic|specify|text)s?|misc\w*))?"
    r"|other please specify|(general|misc\w*)( \w+)? other"
    r"|sonstige[sr]?|andere|autres?|otr[oa]s?|outr[oa]s?|altro|overig(e)?|прочее|другое|其他|その他"
)
# "unknown" is a sentiment, "Other party" a kind of claim, and "General" a ward.
_MAYBE_CATCH_ALL = re.compile(
    r"(general|unknown|unspecified|not specified)( (issue|request|inquiry|enquiry)s?)?"
    r"|(others?|misc|miscellaneous) \w+|(\w+ ){1,2}other|allgemein(es)?|divers"
)
_NO_ANSWER = re.compile(
    r"uncodable|not (answered|asked|codable|coded)|missing value|prefer not to (say|answer)|keine angabe|dk/\w+"
    r"|-[6-9]\d{0,2}|\.[a-z]?"  # a survey's negative codes, and Stata's; -1 may be a rating
)
# "Refused" is also a claim's outcome, and "dont_know" an intent.
_MAYBE_NO_ANSWER = re.compile(
    r"refused|refusal|(do ?n[o']?t|does ?n[o']?t) know|dk|no (answer|response)|missing|weiß nicht|ne sait pas"
)


def is_catch_all(name: str) -> bool:
    return bool(_CATCH_ALL.fullmatch(_words(name)))


def no_answers(names: Collection[str], off_the_list: Collection[str] = ()) -> set[str]:
    """Those that stand for no label. A survey has several such values, so there a doubtful one counts too.

    So does one that is `off_the_list` of a codebook, since it cannot be a class.
    """
    sure = {name for name in names if _NO_ANSWER.fullmatch(whole_number(fold(name)))}
    doubtful = {name for name in names if _MAYBE_NO_ANSWER.fullmatch(fold(name))}
    return sure | doubtful if len(sure | doubtful) > 1 else sure | doubtful.intersection(off_the_list)


def may_be_no_class(name: str) -> bool:
    return bool(_MAYBE_CATCH_ALL.fullmatch(_words(name)) or _MAYBE_NO_ANSWER.fullmatch(fold(name)) or name == "NULL")


def _words(name: str) -> str:
    return " ".join(re.findall(r"\w+", fold(name)))
