"""A stand-in for a reviewer who answers sheets."""

import pandas as pd

from casekit.corpus.keys import keys_of
from casekit.review.sheet_reader import item_name
from casekit.store.log import RULE


def answer(study, frame, name="sheet.csv", first=None, reason=None, **options):
    """A sheet with the planted truth on its `first` rows, and then the second looks that this calls for.

    If the `reason` is RULE, any label in view stays as a house rule, whatever the truth.
    """
    count = answer_once(study, frame, name, first, reason, **options)
    if (human := study.headline().human) and human.second_look and not options.keys() & {"worst", "queue"}:
        answer_once(study, frame, f"second-look-{name}", reason=reason, queue="second-look")
    return count


def answer_once(study, frame, name="sheet.csv", first=None, reason=None, **options):
    study.review_out(name, **options)
    sheet = pd.read_csv(name, dtype=str)
    truth = dict(zip((item_name(key, "") for key in keys_of(frame["text"]).tolist()), frame["truth"], strict=True))
    cells = sheet["item"].str[1:][:first].map(truth)
    if reason == RULE and "label" in sheet:
        cells = cells.mask(cells.notna(), RULE)
    sheet.assign(**{"class 1": cells}).to_csv(name, index=False, lineterminator="\r\n")
    return study.review_in(name, reviewer="model")


def give_gold(study, rows, **options):
    rows[["id"]].assign(gold=rows["truth"]).to_csv("gold.csv", index=False)
    return study.review_in("gold.csv", **options)
