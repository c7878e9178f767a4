"""Reading a column of dates. A column has a format, or a few that cannot be confused, and no cell is guessed at.

A format is one of strftime's for the day, or "excel" or "unix" for a count. The time of day needs none.
"""

import calendar
import re
import warnings
from collections.abc import Sequence
from datetime import date

import pandas as pd

from casekit.errors import InputError, quoted

_TIME_OF_DAY = (
    r"[T ,:]+(\d{1,2}:\d\d(?::\d\d(?:[.,]\d+)?)?(?: ?[AaPp][Mm])?(?: ?(?:Z|[A-Z]{3,4}|[+-]\d\d(?::?\d\d)?)\b)?)"
)
_EXCEL_EPOCH = "1899-12-30"
_YEARS = 1500, 2200  # outside these, a date is a placeholder such as 9999-12-31

# The fields that a cell's parts stand for. Y is a part of four digits, n a shorter one, and b a month's name.
_SURE = {
    "Ynn": "Ymd",
    "nbY": "dbY",
    "bnY": "bdY",
    "Ybn": "Ybd",
    "nbn": "dby",
    "bnn": "bdy",
    "Yn": "Ym",
    "nY": "mY",
    "Yb": "Yb",
    "bY": "bY",
    "bn": "by",
    "Y": "Y",
}
# Other cells depend on the column's order: day first, month first, year first, or year and month alone.
_ORDERS = (
    {"nnY": "dmY", "nnn": "dmy", "6": "dmy"},
    {"nnY": "mdY", "nnn": "mdy", "6": "mdy"},
    {"nnn": "ymd", "6": "ymd"},
    {"6": "Ym"},
)
_NUMBERS = {r"9{5}(\.9+)?": "excel", r"9{8}": "%Y%m%d", r"9{10}(999)?": "unix"}


class AmbiguousDates(InputError):
    """A column of dates can be read in two ways."""


def day_format(written: str) -> str:
    """A format as a user wrote it, without its time of day."""
    day = re.sub(r"[T ,:]*%[HI].*", "", written.strip()).replace("%B", "%b")
    fields = "".join(sorted(re.findall("%(.?)", day.lower())))
    if day not in ("excel", "unix") and not (re.fullmatch("(bd?|d?m)?y", fields) and not re.search("%[DM]", day)):
        raise ValueError(f"{quoted(written)} is no format; write one such as '%d/%m/%Y' or '%b-%y', or excel or unix")
    return day


def read_days(cells: pd.Series, stated: Sequence[str] = (), dayfirst: bool | None = None) -> pd.Series:
    """Each cell's day where it was written; NaT if it has none. `stated` formats come before any that are found."""
    day_of_cell, days = _distinct_days(cells)
    parsed = _parse(days, _readings(days, stated, dayfirst)[0])
    return parsed.dt.normalize().iloc[day_of_cell].set_axis(cells.index)


def read_times(cells: pd.Series, stated: Sequence[str] = (), dayfirst: bool | None = None) -> pd.Series:
    """Each cell's time in UTC. Only a blank cell may have none."""
    day_of_cell, days = _distinct_days(cells)
    parsed = _parse(days, _readings(days, stated, dayfirst)[0]).iloc[day_of_cell].set_axis(cells.index)
    if len(unread := cells[parsed.isna() & (cells.str.strip() != "")]):
        raise InputError(f"columns.time: {quoted(unread.iloc[0])} is not a date. Give its format under `format.dates`.")
    clock = "1970-01-01 " + cells.str.extract(_TIME_OF_DAY)[0].fillna("00:00")
    with warnings.catch_warnings(action="ignore"):  # about time zones' names, which hardly change the order of rows
        since_midnight = pd.to_datetime(clock, format="mixed", utc=True, errors="coerce") - pd.Timestamp(0, tz="UTC")
    return (parsed + since_midnight.fillna(pd.Timedelta(0))).dt.tz_localize("UTC")


def as_iso(cells: pd.Series, stated: Sequence[str] = (), dayfirst: bool | None = None) -> pd.Series:
    """With each readable day as 2024-01-31, before its time of day as that was written."""
    day_of_cell, days = _distinct_days(cells)
    parsed = _parse(days, _readings(days, stated, dayfirst)[0])
    written = parsed.dt.strftime("%Y-%m-%d %H:%M:%S").astype("str").str.removesuffix(" 00:00:00")
    written = written.iloc[day_of_cell].set_axis(cells.index)
    return (written + (" " + cells.str.extract(_TIME_OF_DAY)[0]).fillna("")).fillna(cells)


def date_formats(cells: pd.Series) -> list[str]:
    """The formats that the cells leave no doubt about. 01/01/2024 alone has one meaning, but shows no format."""
    first, *others = _readings(_distinct_days(cells)[1], (), None)
    return [form for form in first if all(form in other for other in others)]


def _distinct_days(cells: pd.Series) -> tuple[pd.Series, pd.Series]:
    """Each cell's place among the distinct days. Those have no weekday, and three letters for a month or quarter."""
    day_of_cell, distinct = pd.factorize(cells.str.replace(_TIME_OF_DAY, "", regex=True))
    days = pd.Series(distinct, dtype="str").str.strip()
    days = days.str.replace(r"^(\d{8})T?\d{6}Z?$", r"\1", regex=True)
    days = days.str.replace(r"(?i)^(mon|tue|wed|thu|fri|sat|sun)[a-z]*[.,]* *", "", regex=True)
    days = days.str.replace(r"(?i)(\d)(st|nd|rd|th)\b", r"\1", regex=True)
    days = days.str.replace(r"([A-Za-z]{3})[a-z]*\.?", r"\1", regex=True)
    for quarter in range(4):
        days = days.str.replace(f"Q{quarter + 1}", calendar.month_abbr[3 * quarter + 1])
    return day_of_cell, days


def _readings(days: pd.Series, stated: Sequence[str], dayfirst: bool | None) -> list[list[str]]:
    """The lists of formats that suit the column. They all give the same days, or else this raises."""
    shapes = days.str.replace("[A-Za-z]", "b", regex=True).str.replace(r"\d", "9", regex=True)
    kinds = shapes.str.replace(r"\b99?\b", "9", regex=True)  # 3/15 and 12/31 are written alike
    is_stated = kinds.isin(kinds[_parse(days, stated).notna()])
    days = days[~is_stated]
    shapes = shapes[~is_stated]
    orders = _ORDERS if dayfirst is None else _ORDERS[:1] if dayfirst else _ORDERS[1:]
    found = {
        tuple(dict.fromkeys(filter(None, (_format(shape, order) for shape in shapes.unique())))) for order in orders
    }
    candidates = sorted([form for form in formats if _suits(form, days)] for formats in found)
    parsed = [_parse(days, formats) for formats in candidates]

    readable = pd.concat(parsed, axis=1).notna().any(axis=1)
    whole = [k for k, own in enumerate(parsed) if own[readable].notna().all()]
    # 24-01-31 is in 2024, since nobody has filed a text in 2031 yet.
    past = [k for k in whole if not (parsed[k].dt.year > date.today().year).any()]
    chosen = past or whole
    if not chosen or not all(parsed[k].equals(parsed[chosen[0]]) for k in chosen):
        rivals = [k for k in chosen or range(len(parsed)) if parsed[k].notna().any()]
        differ = pd.concat([parsed[k] for k in rivals], axis=1).nunique(axis=1, dropna=False) > 1
        raise _ambiguous(days[differ].iloc[0], [[*stated, *candidates[k]] for k in rivals], is_mixed=not chosen)
    return [[*stated, *candidates[k]] for k in chosen]


def _ambiguous(example: str, rivals: Sequence[list[str]], is_mixed: bool) -> AmbiguousDates:
    subject = f"The dates in `columns.time`, such as {quoted(example)},"
    if is_mixed:
        return AmbiguousDates(f"{subject} are not all in one order of day, month and year. Write them in one order.")
    choices = " or ".join(f"`dates: {formats}`" for formats in rivals)
    return AmbiguousDates(
        f"{subject} can be read in more than one way. In corpus.yaml, under `format`, write {choices}. Between day "
        "first and month first, `dayfirst: true` or `false` decides too."
    )


def _format(shape: str, order: dict[str, str]) -> str | None:
    """For cells of this shape, in which 9 is any digit and b any letter."""
    for pattern, form in _NUMBERS.items():
        if re.fullmatch(pattern, shape):
            return form
    if shape == "9" * 6:
        return "".join(f"%{field}" for field in order["6"])
    part = re.compile("9+|b+")
    parts = "".join({"9": "n", "99": "n", "9999": "Y", "bbb": "b"}.get(found, "?") for found in part.findall(shape))
    if "%" in shape or not (fields := (_SURE | order).get(parts)):
        return None
    remaining = iter(fields)
    return part.sub(lambda _: f"%{next(remaining)}", shape)


def _suits(form: str, days: pd.Series) -> bool:
    """Nov-23 may be a day without its year. The number is a year only if it varies no more than the month."""
    parsed = _parse(days, [form]).dropna()
    may_be_days = re.findall("%(.)", form) == ["b", "y"] and parsed.dt.year.nunique() > parsed.dt.month.nunique()
    return not (parsed.empty or may_be_days)


def _parse(days: pd.Series, formats: Sequence[str]) -> pd.Series:
    """By the first format that reads each."""
    parsed = pd.Series(pd.NaT, index=days.index, dtype="datetime64[us]")
    for form in formats:
        left = days[parsed.isna()]
        if form == "excel":
            own = pd.to_datetime(
                left[left.str.fullmatch(r"\d{5}(\.\d+)?")].astype(float), unit="D", origin=_EXCEL_EPOCH
            )
        elif form == "unix":
            own = pd.to_datetime(left[left.str.fullmatch(r"\d{10}(\d{3})?")].str[:10].astype(float), unit="s")
        else:
            # strptime would take 202411 for 2024-1-1, so digits that nothing divides must be all there.
            is_packed = re.fullmatch("(%[Yymd]){2,}", form)
            left = left[left.str.len() == len(form) + 2 * ("%Y" in form)] if is_packed else left
            own = pd.to_datetime(left, format=form, errors="coerce")
        parsed = parsed.fillna(own[own.dt.year.between(*_YEARS)].dt.as_unit("us"))
    return parsed
