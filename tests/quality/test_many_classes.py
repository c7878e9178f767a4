"""The ranking among many classes, on planted truth."""

from sklearn.metrics import average_precision_score

import casekit
from tests.support import trades


def rows_of(frame):
    trades.codebook().to_csv("book.csv", index=False)
    return casekit.from_frame(frame, rubric="book.csv", judges=[], strip=False).rows()


def test_planted_errors_come_first_though_most_classes_have_two_rows():
    frame = trades.ads(250)
    rows, wrong = rows_of(frame), frame["label"] != frame["truth"]
    assert average_precision_score(wrong, rows["p_wrong"]) > 0.9
    assert (rows["suggested_code"] == frame["truth"])[wrong].mean() > 0.7


def test_the_wrong_major_group_is_more_suspect_than_a_wrong_sibling():
    frame = trades.ads(400, wrong=0)
    frame["text"] = frame["text"].str.replace("|".join(trades.TASKS), "work", regex=True)  # siblings now read alike
    siblings, far = frame.index[:15], frame.index[15:30]
    frame.loc[siblings, "label"] = [code[:2] + "23451"[int(code[2]) - 1] for code in frame["truth"][siblings]]
    frame.loc[far, "label"] = ["23451"[int(code[0]) - 1] + code[1:] for code in frame["truth"][far]]

    p_wrong = rows_of(frame)["p_wrong"]
    assert p_wrong[far].median() > 0.5
    assert p_wrong[siblings].median() < 0.1
