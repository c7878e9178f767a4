"""Replacing private details in texts with placeholders.

A hosted judge's reply is stored under the masked text, so a text whose masking changes is bought again.
Stores also know texts by what earlier releases made of them. So masking changes by gaining a step: see `MASKINGS`.
"""

import re
from collections import Counter
from collections.abc import Callable, Iterable
from itertools import pairwise

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from casekit.corpus.machine_secrets import MAY_HOLD_MACHINE_SECRETS, without_machine_secrets
from casekit.corpus.secrets import MAY_HOLD_CREDENTIALS, MAY_HOLD_IDENTIFIERS, without_credentials, without_identifiers

NOT_MASKED = (
    "E-mail and IP addresses, passwords, IBANs and phone, card and identity numbers are masked before texts are sent. "
    "Names and street addresses are not masked."
)

# Numbers with a fixed shape. Arrow's regular expressions take linear time on any text. They have no
# look-around, so the characters on either side of a number are captured and put back.
_GAP = r"[\s\x{00A0}.\-\x{2010}-\x{2015}/]"
_SHAPES = [
    ("card", rf"\d{{4}}(?:{_GAP}{{0,2}}\d{{4}}){{3}}\d{{0,3}}|\d{{4}}{_GAP}?\d{{6}}{_GAP}?\d{{4,5}}|\d{{13,19}}"),
    ("phone", rf"\+\d(?:(?:{_GAP}|[()]){{0,2}}\d){{7,14}}"),
    ("phone", rf"(?:1{_GAP}?)?(?:\(\d{{3}}\)|\d{{3}}){_GAP}{{0,3}}\d{{3}}{_GAP}{{0,3}}\d{{4}}"),
    ("ssn", rf"\d{{3}}{_GAP}\d{{2}}{_GAP}\d{{4}}|\d{{9}}"),
    ("phone", rf"\(?0\d{{2,4}}\)?{_GAP}?\d{{3,4}}{_GAP}?\d{{3,4}}|0\d(?:[ .]\d\d){{4}}"),
    ("phone", r"[2-9]\d{2}[.\-]\d{4}"),
]
_EMAIL = r"[\pL\pN._%+'\-]+@[\pL\pN\-]+(?:\.[\pL\pN\-]+)+"
_SEVEN_DIGITS = r"\p{Nd}(?:\P{Nd}{0,3}\p{Nd}){6}"

# The other countries' numbers are told by their length. Here \d is a digit of any script, and every
# repetition is bounded, which keeps the time linear.
_SPACE = r"[ \u00a0\u2009\u202f\u3000]"
_MARK = r"[.\-\u2010-\u2015\u2212\u30fc\uff0d\uff0e/]"
_BETWEEN = rf"(?:{_SPACE}?[(（]|[)）](?:{_SPACE}|{_MARK})?|{_SPACE}?{_MARK}{_SPACE}?|{_SPACE})"
_YEAR = r"(?:19|20)\d\d"
_DAY = r"(?:[0-2]?\d|3[01])"
_CURRENCY = "[$€£¥]"
_DATE = (
    rf"{_YEAR}(?:{_MARK}| ){_DAY}(?:{_MARK}| ){_DAY}|{_DAY}(?:{_MARK} ?| ){_DAY}(?:{_MARK} ?| ){_YEAR}"
    rf"|{_DAY}{_MARK}{_DAY}{_MARK}\d\d(?![.\-]\d\d[.\-]\d\d(?![.\-]\d))|{_YEAR}[01]\d[0-3]\d"
)
_DAYS = rf"{_DAY}[./]{_DAY}\.? ?[-–] ?{_DAY}[./]{_DAY}(?:[./]\d{{2,4}})?"
_WHEN = rf"(?:{_DATE}|{_DAYS}|\d{{1,2}}:\d\d(?::\d\d)?)(?!\d)"
_ZIP_OR_SUM = rf"(?:\d{{5}}-\d{{4}}|{_CURRENCY} ?\d[\d .,]{{0,20}}\d)(?!\d)"
_IBAN = re.compile(
    r"(?<![A-Z0-9])[A-Z]{2}\d\d[ \-]?[A-Z0-9]{4}(?:[ \-]?(?=[A-Z]{0,3}\d)[A-Z0-9]{4}){1,7}"
    r"(?:[ \-]?(?=[A-Z]{0,2}\d)[A-Z0-9]{1,3})?(?![A-Z0-9])",
    re.IGNORECASE,
)
_RUN = re.compile(
    rf"(?<!\d)(?:{_WHEN}|{_ZIP_OR_SUM}|(?P<run>[+＋(（]?\d{{1,19}}(?:{_BETWEEN}(?!{_WHEN})\d{{1,12}}){{0,6}})"
    rf"(?!\d| ?{_CURRENCY}|[,:]\d\d(?!\d| ?\d)))"
)
_IBAN_DIGITS = 10  # with fewer, it is more likely a reference or a product code
_PHONE_DIGITS = range(8, 16)  # the shortest national plans, to the longest international number
_NEXT_DOOR = 300  # numbers that rise by less than this are house numbers

# Codes that have as many digits as a phone number, in a shape in which nobody writes one.
_HEXADECIMAL = r"0[xX][0-9a-fA-F]{4,16}|[0-9a-fA-F]{8}(?:-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}"
_TARIFF = r"[1-9]\d{3}\.\d\d\.\d\d(?:\.?\d\d)?"  # with a leading 0 it may be a Belgian phone
_BUILD = r"[1-9]\d{0,2}\.0\.\d{4,5}\.\d{1,5}"  # of a program, as in 10.0.19045.3803
_BRACKETED_DATE = rf"\((?:{_YEAR}[-/]{_DAY}[-/]{_DAY}|{_DAY}[-./]{_DAY}[-./]{_YEAR})"  # the bracket is no area code's
_MAY_HOLD_CODES = "|".join([_HEXADECIMAL, _TARIFF, _BUILD, _BRACKETED_DATE])
_NO_PREFIX = r"(?<![+)])(?<![\d)][ ./-])"  # after one, digits are the rest of a phone number
_CODE = re.compile(
    rf"(?<![\w@])(?:{_HEXADECIMAL}|{_BRACKETED_DATE}|{_NO_PREFIX}(?:{_TARIFF}|{_BUILD}))(?!\w|[.-]\d|\S{{0,64}}@)",
    re.ASCII,
)
# Unicode keeps these ten characters for a program's own use. They stand for a code's digits while numbers are masked.
_STAND_INS = "".join(map(chr, range(0xFDD0, 0xFDDA)))
_HIDE = str.maketrans("0123456789", _STAND_INS)
_SHOW = str.maketrans(_STAND_INS, "0123456789")


def mask(texts: pd.Series) -> pd.Series:
    """Replace credentials, addresses and numbers that identify someone with placeholders."""
    texts = _rewritten(texts, without_credentials, MAY_HOLD_CREDENTIALS)
    texts = _rewritten(texts, without_machine_secrets, MAY_HOLD_MACHINE_SECRETS)
    texts = _rewritten(texts, _with_codes_hidden, _MAY_HOLD_CODES)
    return _rewritten(_mask_identifiers(texts), lambda text: text.translate(_SHOW), f"[{_STAND_INS}]")


def masked_apart(names: Iterable[str]) -> dict[str, str]:
    """Each name with its masked form, which is numbered where several would share it."""
    distinct = list(dict.fromkeys(names))
    masked = mask(pd.Series(distinct, dtype="str")).tolist()
    shared = Counter(masked)
    return {
        name: f"{new} {number}" if shared[new] > 1 else new
        for number, (name, new) in enumerate(zip(distinct, masked, strict=True), 1)
    }


def _mask_prose(texts: pd.Series) -> pd.Series:
    """`mask` without its steps for what programs write."""
    return _mask_identifiers(_rewritten(texts, without_credentials, MAY_HOLD_CREDENTIALS))


def _mask_identifiers(texts: pd.Series) -> pd.Series:
    return mask_numbers(_rewritten(texts, without_identifiers, MAY_HOLD_IDENTIFIERS))


def mask_numbers(texts: pd.Series) -> pd.Series:
    """E-mail addresses, IBANs and phone, card and US social-security numbers."""
    # Numbers that a fixed shape would match only in part go first, so that no digits of them are left.
    texts = _rewritten(texts, lambda text: _RUN.sub(_dialled, _IBAN.sub(_iban, text)))
    texts = mask_fixed_shapes(texts)
    return _rewritten(texts, lambda text: _RUN.sub(_any_number, text))


def mask_fixed_shapes(texts: pd.Series) -> pd.Series:
    """One step of `mask`, and all the masking behind the keys in a format 1 store."""
    all_texts = _arrow(texts)
    suspect = pc.match_substring_regex(all_texts, r"@|\d(?:\D{0,3}\d){6}")
    masked = pc.replace_substring_regex(all_texts.filter(suspect), _EMAIL, "[email]")
    for name, number in _SHAPES:
        masked = pc.replace_substring_regex(masked, rf"(^|\D)(?:{number})(\b|\D)", rf"\1[{name}]\2")
    return _series(pc.replace_with_mask(all_texts, suspect, masked), texts)


# Each masking that a release has had. A person's answer holds if its text was shown under any of them.
MASKINGS = (mask_fixed_shapes, mask_numbers, _mask_prose, mask)


def _rewritten(texts: pd.Series, rewrite: Callable[[str], str], sign: str = _SEVEN_DIGITS) -> pd.Series:
    """Python reads only the few texts in which Arrow finds the `sign`."""
    all_texts = _arrow(texts)
    suspect = pc.match_substring_regex(all_texts, sign)
    if not pc.any(suspect).as_py():
        return texts
    changed = pa.array(map(rewrite, all_texts.filter(suspect).to_pylist()), type=pa.large_string())
    return _series(pc.replace_with_mask(all_texts, suspect, changed), texts)


def _with_codes_hidden(text: str) -> str:
    return _CODE.sub(lambda code: code[0].translate(_HIDE), text)


def _iban(match: re.Match[str]) -> str:
    return "[iban]" if sum(map(str.isdigit, match[0])) >= _IBAN_DIGITS and len(match[0]) >= 15 else match[0]


def _dialled(match: re.Match[str]) -> str:
    """A number in groups that starts with a trunk prefix or an area code in brackets."""
    run = match["run"] or ""
    groups = re.findall(r"\d+", run)
    digits = len("".join(groups))
    prefixed = run.startswith(("0", "(")) and 10 <= digits <= 15 and len(groups[-1]) > 1
    return "[phone]" if prefixed and len(groups) > 1 and not _is_series(groups) else match[0]


def _any_number(match: re.Match[str]) -> str:
    run = match["run"] or ""
    groups = re.findall(r"\d+", run)
    digits = len("".join(groups))
    if digits < _PHONE_DIGITS.start or _is_series(groups):
        return match[0]
    if not run.startswith(("0", "+", "(")):
        dated = re.fullmatch(_YEAR, groups[0]) and len(groups) <= 3  # as in case 2023-004512
        decimal = re.fullmatch(r"\d+\.\d+", run) and [*map(len, groups)] != [4, 4]
        round_sum = groups[-1] == "000"
        single_digits = sum(len(group) == 1 for group in groups[1:]) > 1  # a list, or a version number
        if dated or decimal or round_sum or single_digits:
            return match[0]
    return "[phone]" if digits in _PHONE_DIGITS else "[card]"


def _is_series(groups: list[str]) -> bool:
    """House numbers such as 2301-2305, or opening hours such as 0800-1700."""
    if len(groups) < 2 or len(set(map(len, groups))) > 1:
        return False
    step = _NEXT_DOOR if len(groups) == 2 else 10
    hours = all(re.fullmatch(r"[0-2]\d[03]0", group) for group in groups)
    return hours or all(0 < int(b) - int(a) <= step for a, b in pairwise(groups))


def _arrow(texts: pd.Series) -> pa.Array:
    return pa.table({"text": pa.array(texts, type=pa.large_string())})["text"].combine_chunks()


def _series(values: pa.Array, like: pd.Series) -> pd.Series:
    return pd.Series(pd.array(values, dtype="str"), index=like.index)
