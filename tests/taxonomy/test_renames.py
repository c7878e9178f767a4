"""Classes whose name changed on some day."""

import numpy as np
import pandas as pd

import casekit
from tests.support import planted


def dated():
    frame = planted.corpus(400, flips=0)
    return frame.assign(date=pd.date_range("2025-01-01", periods=len(frame)).strftime("%Y-%m-%d"))


def study_of(frame):
    return casekit.from_frame(frame, columns={"time": "date"}, judges=[])


def test_the_new_name_stays_and_neither_names_rows_are_doubted():
    frame = dated()
    frame.loc[(frame["label"] == "Water") & (frame["date"] >= "2025-10-01"), "label"] = "Utilities"
    study = study_of(frame)
    support = study.rows()["support"]

    assert study.taxonomy().mapping == {"Water": "Utilities"}
    assert support[frame["label"] == "Utilities"].mean() > support.mean() - 0.05


def test_one_topic_that_ends_as_another_begins_is_no_renaming():
    frame = dated()
    late = frame["date"] >= "2025-07-01"
    assert not study_of(frame[np.where(late, frame["label"] != "Water", frame["label"] != "Noise")]).taxonomy().mapping
