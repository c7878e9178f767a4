"""When two spellings are the same name."""

import re
import unicodedata

import pandas as pd

_SPREADSHEET_DECIMAL = r"^(-?\d+)[.,]0+$"


def fold(name: str) -> str:
    """A label without what typing and spreadsheets vary: case, spacing, underscores and `7.0` for `7`."""
    words = unicodedata.normalize("NFKC", name).casefold().replace("_", " ").replace("’", "'").split()
    return re.sub(_SPREADSHEET_DECIMAL, r"\1", " ".join(words))


def fold_header(name: str) -> str:
    """A column name without case or punctuation, so `Sub-product` is `sub_product`."""
    return re.sub(r"\W+", "", fold(name)) or name.strip()


def fold_ids(ids: pd.Series) -> pd.Series:
    """Ids as they are joined: case and leading zeros count, a spreadsheet's `.0` does not."""
    return ids.str.strip().str.replace(_SPREADSHEET_DECIMAL, r"\1", regex=True)


def unify(values: pd.Series, blank: str = "") -> pd.Series:
    """Give every spelling of a name its most common one, and an empty cell the name `blank`."""
    counts = values.value_counts().sort_index().sort_values(ascending=False, kind="stable")
    common = {"": blank}
    spelling = {value: common.setdefault(fold(value), " ".join(value.split())) for value in counts.index}
    if all(old == new for old, new in spelling.items()):
        return values
    codes, uniques = pd.factorize(values)
    return pd.Series(pd.array([spelling[value] for value in uniques], dtype="str").take(codes), index=values.index)
