"""What each row stands for, as a survey or an aggregated export gives it."""

import numpy as np
import pandas as pd

from casekit.errors import InputError, quoted

NO_WEIGHT = "no weight"
_MISSING = ("", "na", "nan", "null", ".")  # as R, pandas, SQL and Stata write it
_GROUPED = r"[1-9]\d{0,2}(,\d{3})+(\.\d+)?"


def read_weights(cells: pd.Series) -> np.ndarray:
    """A blank is 0. Commas are decimal marks, unless they cannot be."""
    cells = cells.str.strip()
    with_commas = cells[cells.str.contains(",", regex=False)]
    if len(with_commas) and with_commas.str.fullmatch(_GROUPED).all():
        if not cells.str.contains(r"\.|,.*,").any():
            raise InputError(
                f"Weight {quoted(with_commas.iloc[0])} in column {quoted(cells.name)} may have thousands or "
                "decimals. Write the weights with a decimal point, and no commas."
            )
        cells = cells.str.replace(",", "")
    numbers = cells.str.replace(",", ".").mask(cells.str.lower().isin(_MISSING), "0")
    weights = pd.to_numeric(numbers, errors="coerce").to_numpy(float)
    if len(faulty := np.flatnonzero(~np.isfinite(weights) | (weights < 0))):
        raise InputError(
            f"Row {faulty[0] + 1} has the weight {quoted(cells.iloc[faulty[0]])} in column {quoted(cells.name)}. "
            "A weight is a number of 0 or more."
        )
    return weights
