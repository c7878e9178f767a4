"""Reading a time column, without guessing between day-first and month-first."""

import warnings

import pandas as pd

from casekit.errors import InputError, quoted

_EXCEL_EPOCH = "1899-12-30"


def parse_times(values: pd.Series, dayfirst: bool | None, strict: bool = True) -> pd.Series:
    """Times in UTC; NaT where the cell is blank or, unless `strict`, no date."""
    values = values.str.strip()
    parts = values.str.extract(r"^(\d{1,2})[./-](\d{1,2})[./-]\d{2,4}\b").astype(float)
    is_day_month = parts[0].notna()
    if dayfirst is None and is_day_month.any():
        day_leads, month_leads = (parts[0] > 12).any(), (parts[1] > 12).any()
        if day_leads == month_leads and (parts[0] != parts[1])[is_day_month].any():
            raise InputError(
                f"columns.time: cannot tell whether dates such as {quoted(values[is_day_month].iloc[0])} start with "
                "the day or the month. Add `dayfirst: true` or `dayfirst: false` to corpus.yaml."
            )
        dayfirst = bool(day_leads)
    is_excel_serial = values.str.fullmatch(r"\d{5}(\.\d+)?")
    is_unix = values.str.fullmatch(r"\d{10}(\d{3})?")
    is_other = ~(is_day_month | is_excel_serial | is_unix)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # about time zone names, which do not change the order of rows much
        times = pd.concat(
            [
                pd.to_datetime(
                    values[is_day_month], format="mixed", dayfirst=bool(dayfirst), utc=True, errors="coerce"
                ),
                pd.to_datetime(values[is_excel_serial].astype(float), unit="D", origin=_EXCEL_EPOCH, utc=True),
                pd.to_datetime(values[is_unix].str[:10].astype(float), unit="s", utc=True),
                pd.to_datetime(values[is_other], format="mixed", utc=True, errors="coerce"),
            ]
        ).reindex(values.index)
    unread = values[times.isna() & (values != "")]
    if strict and len(unread):
        raise InputError(f"columns.time: {quoted(unread.iloc[0])} is not a date. Write it as 2024-01-31.")
    return times
