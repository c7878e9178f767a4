"""A stand-in for a reviewer who answers sheets."""

import pandas as pd

from casekit.corpus.keys import keys_of
from casekit.review.sheet_reader import item_name


def answer(study, frame, name="sheet.csv", first=None, **options):
    """A sheet with the planted truth on its `first` rows, and then the second looks that this calls for."""
    count = answer_once(study, frame, name, first, **options)
    if (human := study.headline().human) and human.second_look and not options.keys() & {"worst", "queue"}:
        answer_once(study, frame, f"second-look-{name}", queue="second-look")
    return count


def answer_once(study, frame, name="sheet.csv", first=None, **options):
    study.review_out(name, **options)
    sheet = pd.read_csv(name, dtype=str)
    truth = dict(zip((item_name(key, "") for key in keys_of(frame["text"]).tolist()), frame["truth"], strict=True))
    sheet.assign(**{"class 1": sheet["item"].str[1:][:first].map(truth)}).to_csv(
        name, index=False, lineterminator="\r\n"
    )
    return study.review_in(name, reviewer="model")


def give_gold(study, rows, **options):
    rows[["id"]].assign(gold=rows["truth"]).to_csv("gold.csv", index=False)
    return study.review_in("gold.csv", **options)
