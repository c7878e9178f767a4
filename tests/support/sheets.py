"""A stand-in for a reviewer who answers sheets."""

import pandas as pd

from casekit.corpus.keys import keys_of
from casekit.review.sheet_reader import item_name


def answer(study, frame, name="sheet.csv", first=None, **options):
    """Draw a sheet, and send it back with the planted truth on its `first` rows."""
    study.review_out(name, **options)
    sheet = pd.read_csv(name, dtype=str)
    truth = dict(zip((item_name(key, "") for key in keys_of(frame["text"]).tolist()), frame["truth"], strict=True))
    sheet.assign(**{"class 1": sheet["item"].str[1:][:first].map(truth)}).to_csv(
        name, index=False, lineterminator="\r\n"
    )
    return study.review_in(name, reviewer="model")
