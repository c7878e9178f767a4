"""A stand-in for a reviewer who answers sheets."""

import pandas as pd


def answer(study, frame, name="sheet.csv", first=None, **options):
    """Draw a sheet, and send it back with the planted truth on its `first` rows."""
    study.review_out(name, **options)
    sheet = pd.read_csv(name, dtype=str)
    truth = frame.drop_duplicates("text").set_index("text")["truth"]
    sheet.assign(**{"class 1": sheet["text"][:first].map(truth)}).to_csv(name, index=False)
    return study.review_in(name, reviewer="model")
