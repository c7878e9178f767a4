"""Masking passwords, tokens, IP addresses and national identity numbers in one text.

Every repetition that could be tried again from the next character is bounded, which keeps the time linear.
"""

import ipaddress
import re
from functools import cache

_PASSWORD = (
    r"pass ?word|passwd|pwd|passcode|passphrase|passwort|kennwort|wachtwoord|mot de passe|contraseña|senha|hasło"
    r"|(?:api|access|secret|licen[cs]e)[ _-]?key|(?:access|auth|api)[ _-]?token|client[ _-]?secret"
)
_PIN = r"pin(?: code| number)?|(?:safe|door|gate|alarm|access|security|verification) code"
_KEY = r"\b(?:gh[pousr]_|sk-|[sr]k_live_|xox[abp]-|AKIA|AIza|eyJ)[\w.-]{16,}\w"  # as the large issuers begin theirs
MAY_HOLD_CREDENTIALS = rf"(?i){_PASSWORD}|\b(?:{_PIN}|pw|token|bearer)\b|{_KEY}|[?&#;][\w.-]+=|://"

_STATED = re.compile(
    rf"(?P<lead>\b(?:{_PASSWORD}|pw|(?P<token>token)|(?P<pin>{_PIN}))(?:['’]s\b|[\"'])?"
    r"(?:(?: (?:for|on|of)(?: [\w.@-]{1,40}){1,3}?)? (?:(?P<english>is|was)(?: now| still)?|ist|lautet|est|es|é|to)\b:?"
    r"| ?(?P<colon>[:=])(?:[ \r]{0,3}\n)?| [-–](?= ))?[ \t]{0,3})"
    r"(?<![^\W\d_])(?P<value>\"[^\"\n]{1,80}\"|'[^'\n]{1,80}'|“[^”\n]{1,80}”|[^\s\"']\S{0,200}?(?=[.,;:?)]{0,3}(?:\s|$)))",
    re.IGNORECASE,
)
# What people say of a password, as against the password itself. Stop words are added to these.
_OF_A_PASSWORD = re.compile(
    r"\w+(?:ed|ing|ly)|(?:in)?(?:correct|valid|active|secure)|wrong|bad|weak|strong|old|new|long|short|lost|stolen|fine"
    r"|forgotten|unknown|broken|reset|sent|set|due|empty|blank|null|none|true|false|ok|okay|good|safe|right|different"
    r"|visible|hidden|shown|gone|stuck|frozen|optional|mandatory|necessary|change|expiry|case|plain|help|need|forgot"
    r"|unable|cannot|string|password|user|unusable|useless|complex|easy|hard"
)
_BEARER = re.compile(r"(?i:\bbearer )(?=[\w.~+/-]{0,200}\d)[\w.~+/=-]{12,}")
_LOGIN_IN_A_LINK = re.compile(r"(?<=://)[^\s/:@]{1,100}:[^\s/@]{1,200}(?=@)")
_LINK = re.compile(r"(?<=://)\S+")
_TOKEN_IN_A_PATH = re.compile(r"(?<=/)(?=[a-zA-Z]{0,200}\d[a-zA-Z]{1,200}\d)[a-zA-Z\d]{20,}(?![\w-])")
_PARAMETER = re.compile(r"(?P<lead>[?&#;](?P<name>[\w.-]{1,60})=)(?P<value>[^\s&#\"'<>]*[^\s&#\"'<>.,;)\]])")
_SECRET_NAME = re.compile(r"(?i)token|secret|key$|sig|auth(?!or)|passw|pwd|sess|^sid$|^code$|otp|jwt|credential")
_TOKEN_CHARS = 16  # a shorter value under an innocent name is a page, a date or an id

# These go by shape, and by no checksum: a number with one mistyped digit is as private as a right one.
_YYMMDD = r"\d\d(?:0[1-9]|1[0-2])(?:[0-2]\d|3[01]|[6-8]\d|9[01])"  # Sweden adds 60 to the day for non-residents
_DDMMYY = r"(?:[0-2]\d|3[01])(?:0[1-9]|1[0-2])\d\d"
_NATIONAL_NUMBERS = {
    "United Kingdom": r"[A-Z]{2} ?\d\d ?\d\d ?\d\d ?[A-D]|[a-z]{2}\d{6}[a-d]|[a-z]{2} \d\d \d\d \d\d [b-d]",
    "Sweden": rf"(?:19|20)?{_YYMMDD}[-+]\d{{4}}|(?:19|20){_YYMMDD} \d{{4}}",
    "Denmark, Iceland, Latvia, Norway": rf"{_DDMMYY}(?:-\d{{4,5}}| \d{{5}})",
    "Finland": rf"{_DDMMYY}[-+A-FU-Y]\d{{3}}[\dA-Y]",
    "Belgium": r"\d\d\.\d\d\.\d\d-\d{3}\.\d\d",
    "France": r"[12] \d\d \d\d (?:\d\d|2[AB]) \d{3} \d{3}(?: \d\d)?",
    "Germany": rf"\d\d ?{_DDMMYY} ?[A-Z] ?\d\d ?\d",
    "Ireland": r"\d{7}[A-W][AHW]?",
    "Italy": r"(?i:[A-Z]{6} ?\d\d[A-EHLMPRST]\d\d ?[A-Z]\d{3}[A-Z])",
    "Spain": r"(?:\d{8}|[XYZ]-?\d{7})-?[A-Z]",
    "China": rf"\d{{6}}(?:19|20){_YYMMDD}\d{{3}}[Xx]",
    "India": r"[A-Z]{5}\d{4}[A-Z]",
    "Korea": rf"{_YYMMDD}-[1-8]\d{{6}}",
    "Mexico": rf"[A-Z]{{4}}{_YYMMDD}[HM][A-Z]{{5}}[A-Z\d]\d",
    "Singapore": r"[STFGM]\d{7}[A-Z]",
}
_NATIONAL_NUMBER = re.compile(rf"(?<![A-Za-z\d])(?:{'|'.join(_NATIONAL_NUMBERS.values())})(?![A-Za-z\d])")
# For Arrow, which is far quicker than `re`, but cannot look around.
MAY_HOLD_IDENTIFIERS = "|".join([*_NATIONAL_NUMBERS.values(), r"\d\.\d+\.\d+\.\d", "[[:xdigit:]]:[[:xdigit:]]*:"])
_IP_ADDRESS = re.compile(
    r"(?P<version>(?i:\bv|version:? |release |build |section |clause |[a-z]-))?"
    r"(?<![\d.])(?P<v4>\d{1,3}(?:\.\d{1,3}){3})"
    r"(?!\.?\d|[A-Za-z])"
    r"|(?<![\w:])(?P<v6>(?:[\da-fA-F]{0,4}:){2,7}[\da-fA-F]{0,4})(?![\w:]|\.\d)"
)


def without_credentials(text: str) -> str:
    text = _LOGIN_IN_A_LINK.sub("[secret]", text)
    text = _PARAMETER.sub(_parameter, text)
    text = _LINK.sub(lambda link: _TOKEN_IN_A_PATH.sub("[secret]", link[0]), text)
    text = re.sub(_KEY, "[secret]", text)
    text = _BEARER.sub("Bearer [secret]", text)
    return _STATED.sub(_stated, text)


def without_identifiers(text: str) -> str:
    return _IP_ADDRESS.sub(_ip_address, _NATIONAL_NUMBER.sub("[ssn]", text))


def _parameter(match: re.Match[str]) -> str:
    value = match["value"]
    return f"{match['lead']}[secret]" if _looks_random(value) or _SECRET_NAME.search(match["name"]) else match[0]


def _looks_random(value: str) -> bool:
    return len(value) >= _TOKEN_CHARS and bool(re.search(r"\d[A-Za-z]|[A-Za-z]\d", value))


def _stated(match: re.Match[str]) -> str:
    """`my password is sunshine` gives it away, and `my password is wrong` does not."""
    value = match["value"]
    word = value.rstrip("!").lower().replace("’", "'")
    if value.startswith("[secret]"):
        is_secret = False
    elif match["token"]:  # a parser's messages are full of tokens too
        is_secret = _looks_random(value)
    elif match["pin"]:
        is_secret = word.isdigit() and len(word) >= 4
    elif not re.fullmatch(r"[^\W\d_]+(?:[-/'][^\W\d_]+)*", word):
        is_introduced = match["lead"].split()[-1].lower() in ("is", "was", "now", "still", "ist", "lautet", "est", "es")
        has_a_mix = re.search(r"\d", word) and len(word) >= 5
        is_secret = bool(has_a_mix or ((is_introduced or match["colon"]) and re.search(r"\w", word) and len(word) > 3))
    else:
        is_prose = word in _stop_words() or _OF_A_PASSWORD.fullmatch(word)
        is_secret = bool(match["english"] or match["colon"]) and not is_prose
    return f"{match['lead']}[secret]" if is_secret else match[0]


@cache
def _stop_words() -> set[str]:
    from stop_words import get_stop_words

    return {word for language in ("en", "de", "fr", "es", "nl") for word in get_stop_words(language)}


def _ip_address(match: re.Match[str]) -> str:
    address = match["v4"] or match["v6"]
    try:
        ipaddress.ip_address(address)
    except ValueError:
        return match[0]
    # Four single digits are a version or a clause, and `add::face` is code.
    if match["version"] or re.fullmatch(r"\d(\.\d){3}|\D*", address) or len(address) < 7:
        return match[0]
    return "[ip]"
