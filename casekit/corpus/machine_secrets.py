"""Masking credentials as programs write them: in settings, headers and key files. `secrets.py` has those in prose.

A match either is bounded or consumes all that it read, which keeps the time linear.
"""

import re
from itertools import pairwise

_PRIVATE_KEY = re.compile(
    r"-{0,5}BEGIN[ A-Z\d]{0,30} PRIVATE KEY(?: BLOCK)?-*+"
    r"(?:(?:(?!BEGIN ).){0,20000}?END[ A-Z\d]{0,30} PRIVATE KEY(?: BLOCK)?-*"
    r"|(?:(?:[\s>]|\\[rn]){0,20}(?:[\w+/=\[\]]{16,}|(?:Proc-Type|DEK-Info): \S+))+)",  # its end was cut off
    re.DOTALL,
)

_ISSUERS = {
    "Amazon": r"A(?:SIA|BIA|CCA)[A-Z\d]{16}",
    "Atlassian": r"ATATT[\w=-]{40,}",
    "Databricks": r"dapi[a-f\d]{32}",
    "DigitalOcean": r"do[opr]_v1_[a-f\d]{64}",
    "Docker": r"dckr_[po]at_[\w-]{20,}",
    "GitHub": r"github_pat_\w{20,}",
    "GitLab": r"gl(?:pat|ptt|dt|ft|rt|cbt|imt|oas|soat|agent)-[\w.-]{19,}[\w-]",
    "Google": r"ya29\.[\w.-]{20,}[\w-]|GOCSPX-[\w-]{20,}",
    "Groq, Hugging Face, npm, Replicate": r"(?:gsk|hf|npm|r8)_[A-Za-z\d]{30,}",
    "Mailchimp, Mailgun": r"[a-f\d]{32}-us\d\d?|key-[a-f\d]{32}",
    "PyPI": r"pypi-AgE[\w-]{40,}",
    "SendGrid": r"SG\.[\w-]{16,40}\.[\w-]{16,}",
    "Shopify": r"shp(?:at|ca|pa|ss)_[a-fA-F\d]{32}",
    "Slack": r"(?:xox[ceors]|xapp)-[\w-]{16,}",
    "Stripe": r"(?:[sr]k_test|whsec)_[A-Za-z\d]{16,}",
    "Telegram": r"\d{8,10}:AA[\w-]{33}",
    "Vault": r"hv[bs]\.[\w-]{24,}",
}
_ISSUED = rf"(?:{'|'.join(_ISSUERS.values())})"
_ISSUED_TOKEN = re.compile(rf"(?<![A-Za-z\d]){_ISSUED}", re.ASCII)

# For the keys of all other issuers. In random letters and digits, 62% of neighbours differ in kind, and in names
# such as Base64EncodedStreamReader under 40%. Under 32 characters the two are too often confused.
_LONG_WORD = r"[A-Za-z0-9+/_-]{32,}"
_LEAST_SWITCHES = 0.42

_HEADER = re.compile(
    r"(?P<lead>authorization\\?[\"']?[ \t]{0,3}[:=,][ \t]{0,3}\\?[\"']?"
    r"(?:(?:basic|bearer|token|ntlm|negotiate|api-?key) )?)"
    r"(?P<value>[\w+/.~-]{4,}[\w+/~-]=*)",
    re.IGNORECASE,
)
_CURL_LOGIN = re.compile(r"(?P<lead>\bcurl\b[^\n]{0,200}? (?:-u|--user)[ =]?[\"']?)[^\s:\"']{1,100}:[^\s\"']+")

# Names of settings. What the first kind holds is secret whatever it looks like, and the second only if it is random.
_SURE_NAME = (
    r"pass_?(?:word|phrase|code)|passwd|pwd|secret|[_.]pass"
    r"|(?:api|access|account|secret|private|master|signing|encryption|licen[cs]e)[_.-]?key"
    r"|(?:access|auth|api|refresh|private|bot)[_.-]?token"
)
_DOUBTFUL_NAME = r"key|token|credentials?|auth|sess(?:ion)?_?id"
_GETS = r"(?:\\?[\"']\]?)?[ \t]{0,20}(?:=>|:=|[:=])[ \t]{0,3}"
_QUOTED = r"\\\"[^\"\n]{1,200}\\\"|\"(?:[^\"\\\n]|\\.){1,200}\"|'[^'\n]{1,200}'"
_SETTING = re.compile(
    rf"(?P<lead>(?:(?<=[\w.])(?P<compound>))?(?:{_SURE_NAME})(?P<gets>{_GETS}))"
    rf"(?P<value>{_QUOTED}|(?!\\?[\"']{{2}}|[=>])\S*[^\s.,;:)}}])",
    re.IGNORECASE,
)
_ELEMENT = re.compile(rf"(?P<lead><[\w:.-]{{0,40}}?(?:{_SURE_NAME})>)[^<\n]{{1,200}}(?=</)", re.IGNORECASE)
# DB_PASSWORD_PROD holds a password, and PASSWORD_MIN_LENGTH does not. Only the value tells them apart.
_LONGER_NAME = rf"(?:{_SURE_NAME})(?:[_.-]|\d|(?-i:[A-Z][a-z]))[\w.-]{{0,40}}"
_LONGER_SETTING = re.compile(rf"(?P<lead>{_LONGER_NAME}{_GETS}\\?[\"']?)(?P<value>[^\s\"'\\,;]{{6,}})", re.IGNORECASE)
_DOUBTFUL_SETTING = re.compile(
    rf"(?P<lead>(?:{_DOUBTFUL_NAME}){_GETS}\\?[\"']?)(?P<value>[\w+/.~-]{{15,}}[\w+/~-]=*)", re.IGNORECASE
)
_NO_VALUE = re.compile(r"\W*+(?:null|none|nil|true|false|undefined)?\W*|\W*\[secret\].*|\$\{\w+\}", re.IGNORECASE)

# For Arrow, which is far quicker than `re`.
MAY_HOLD_MACHINE_SECRETS = (
    rf"PRIVATE KEY|{_ISSUED}|{_LONG_WORD}|curl "
    rf"|(?i:(?:{_SURE_NAME}|{_DOUBTFUL_NAME}|authorization)[\w.\\\"'\]-]*[ \t]*[:=>]|authorization[\"'],)"
)


def without_machine_secrets(text: str) -> str:
    text = _PRIVATE_KEY.sub("[secret]", text)
    text = _ISSUED_TOKEN.sub("[secret]", text)
    text = _HEADER.sub(_header, text)
    text = _CURL_LOGIN.sub(r"\g<lead>[secret]", text)
    text = _ELEMENT.sub(r"\g<lead>[secret]", text)
    text = _SETTING.sub(_setting, text)
    text = _LONGER_SETTING.sub(_if_mixed, text)
    text = _DOUBTFUL_SETTING.sub(_if_mixed, text)
    return re.sub(f"{_LONG_WORD}=*", _if_random, text)


def _header(match: re.Match[str]) -> str:
    """`Authorization: Basic plan` and `prior authorization: denied` are prose."""
    is_prose = re.fullmatch(r"[A-Z]?[a-z/-]+|[A-Z]+|[\d/.-]+", match["value"])
    return match[0] if is_prose else f"{match['lead']}[secret]"


def _setting(match: re.Match[str]) -> str:
    """`DB_PASSWORD: sunshine` and `secret=sunshine` are settings, and `my secret: sunshine` is prose."""
    is_prose = match["compound"] is None and match["gets"].strip() == ":" and match["value"][0] not in "\"'"
    if _NO_VALUE.fullmatch(match["value"]):
        return match[0]
    return _if_mixed(match) if is_prose else f"{match['lead']}[secret]"


def _if_mixed(match: re.Match[str]) -> str:
    is_mixed = re.search(r"\d[A-Za-z]|[A-Za-z]\d", match["value"])
    return f"{match['lead']}[secret]" if is_mixed else match[0]


def _if_random(match: re.Match[str]) -> str:
    kinds = [(char.isdigit(), char.isupper()) for char in match[0] if char.isalnum()]
    switches = sum(first != second for first, second in pairwise(kinds))
    is_random = len(set(kinds)) == 3 and switches >= _LEAST_SWITCHES * len(match[0])
    return "[secret]" if is_random else match[0]
