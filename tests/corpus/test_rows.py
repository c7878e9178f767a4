"""From a table's cells to the corpus's rows."""

from pathlib import Path

import pandas as pd
import pytest

import casekit
from casekit import InputError
from tests.support import planted
from tests.support.studies import BASE, DATA, load_files


def test_labels_and_groups_match_in_other_spellings():
    rows = "text,label,city\na, street  LIGHTS ,Leeds\nb,7.0,LEEDS \nc,other,Leeds\n,7,Leeds\nd,,Leeds\n"
    corpus = load_files(DATA + "classes: [Street_Lights, 7]\nexclude: Other\ncolumns: {group: city}", rows)

    assert corpus.rows[["label", "group"]].values.tolist() == [["Street_Lights", "Leeds"], ["7", "Leeds"]]
    assert corpus.dropped == {"no text": 1, "no label": 1, "excluded": 1}


def test_a_repeated_id_is_refused_with_its_rows():
    with pytest.raises(InputError, match="id '7' is on rows 1, 3"):
        load_files(BASE + "columns: {id: id}", "id,text,label\n7,a,A\n8,b,B\n7.0,c,A\n")


def test_a_text_over_the_limit_in_bytes_is_refused():
    with pytest.raises(InputError, match="row 1: the text is over the limit of 1 MB"):
        load_files(BASE, f"text,label\n{'é' * 500_001},A\n")


def test_a_code_with_two_readings_is_refused_with_both():
    with pytest.raises(InputError, match="'7' .it could be '07' or '007'"):
        load_files(DATA + "classes: [07, 007]", "text,label\na,7\n")


def test_codes_that_differ_only_in_their_decimals_stay_apart(cli):
    labels = ["250", "250.0", "250.00", "1,000", "1"]
    pd.DataFrame({"text": [f"a few words {i}" for i in range(10)], "label": labels * 2}).to_csv("rows.csv", index=False)
    cli("init", "rows.csv")
    assert casekit.load().corpus.rows["label"].tolist() == labels * 2

    rows = Path("rows.csv").read_text()
    with pytest.raises(InputError, match="'250', '250.0', '250.00' may be different codes"):
        load_files(DATA + "classes: [250, '1,000', 1]", rows)
    with pytest.raises(InputError, match="not in the class list: '1,000'"):
        load_files(DATA + "classes: [250, 250.0, 250.00, 1]", rows)


def test_results_keep_a_dataframes_index():
    frame = planted.corpus(100, flips=0.2).sample(frac=1, random_state=0)
    frame.loc[frame.index[3], "text"] = ""
    study = casekit.from_frame(frame, **planted.GROUPED)
    frame["verdict"] = study.rows()["verdict"]
    frame["targets_of"] = study.export_targets().frame["id"]
    kept = frame[frame["text"] != ""]

    assert (kept["verdict"] == "unsupported").equals(kept["flipped"])
    assert (kept["targets_of"] == kept["id"]).all()


def test_html_mail_is_read_as_its_text():
    mail = "<html><head><style>p {margin: 0}</style></head><body><p>My in<b>voice</b>&nbsp;is</p>wrong &amp; late"
    texts = [mail, "one<br>two<BR/>three", "the <div> tag is broken if a < b", "<div><img src=x></div>"]
    corpus = casekit.from_frame(pd.DataFrame({"text": texts, "label": "A"}), classes=["A", "B"]).corpus

    assert corpus.rows["text"].tolist() == ["My invoice is\nwrong & late", "one\ntwo\nthree", texts[2]]


def test_a_dataframe_may_hold_numbers_gaps_and_a_repeated_index():
    frame = pd.DataFrame({"text": ["a", "b", None, "d"], "label": [7.0, 8.0, 7.0, None]}, index=[5, 5, 2, 1])
    corpus = casekit.from_frame(frame, classes=[7, 8]).corpus

    assert corpus.rows["label"].tolist() == ["7", "8"]
    assert corpus.dropped == {"no text": 1, "no label": 1}
