"""`fix` writes what was decided, whole, or says that it could not."""

import json
from pathlib import Path

import pandas as pd
import pytest

import casekit
from casekit.review.download import corrected_file
from tests.support import page, planted
from tests.support.sheets import answer, give_gold

SETTINGS = {"classes": planted.CLASSES, "judges": []}


def ticked(frame, classes):
    return frame[["id", "text"]].assign(**{name: [int(name in row) for row in frame["label"]] for name in classes})


def not_made(fixed):
    return [(row.id, row.label, row.why) for row in fixed.unresolved_rows]


@pytest.mark.parametrize(("several", "written"), [(True, "Trees|Roads"), (False, "Trees")])
def test_a_catch_all_gets_every_class_that_it_was_given_if_rows_have_several(write, several, written):
    frame = planted.several(40) if several else planted.corpus(40)
    frame["label"] = frame["truth"]
    frame.loc[0, ["label", "truth"]] = "Other", "Trees|Roads"
    write(frame, exclude=["Other"], separator="|", **SETTINGS)
    answer(casekit.load(), frame, catch_alls=True)

    fixed = casekit.load().fix()

    assert fixed.frame["label"].tolist() == [written, *frame["label"][1:]]
    assert [(change.before, change.after) for change in fixed.changes] == [("Other", written.replace("|", ", "))]


@pytest.mark.parametrize("truth", ["Parks", "Parks|Water"])
def test_a_row_that_is_moved_to_a_class_with_no_column_stays_as_it_was(write, truth):
    frame = planted.several(40)
    frame.at[0, "label"] = ["Waste", "Trees"]
    frame.at[1, "label"] = ["Waste", "Trees"]
    table = ticked(frame, planted.CLASSES)
    write(table, classes=[*planted.CLASSES, "Parks"], columns={"id": "id", "ticks": planted.CLASSES}, judges=[])
    study = casekit.load()
    give_gold(study, frame[:2].assign(truth=[truth, "Waste|Noise"]))

    fixed = study.fix("out.csv", changes="changes.csv")

    table.loc[1, ["Trees", "Noise"]] = 0, 1
    after = pd.read_csv("out.csv")
    assert after[table.columns].equals(table)
    assert after["casekit_source"].dropna().index.tolist() == [1]
    assert pd.read_csv("changes.csv")["id"].tolist() == ["r1", "r1"]
    assert (fixed.changed, fixed.sources, fixed.unresolved) == (1, {"human": 1}, 1)
    assert [(change.before, change.after, change.rows) for change in fixed.changes] == [("Trees", "Noise", 1)]
    assert not_made(fixed) == [("r0", "Waste|Trees", "there is no column for 'Parks'")]
    study.report("report.html")
    assert "Correct 1 row" in Path("report.html").read_text("utf-8")
    with study._workspace.opened() as store:
        assert len(store.corrections()) == 1


def test_a_record_that_leaves_out_the_field_to_fill_gains_it(write):
    frame = planted.several(40)
    frame.at[0, "label"] = ["Waste", "Trees"]
    records = ticked(frame, planted.CLASSES).to_dict("records")
    del records[0]["Noise"]
    Path("in.jsonl").write_text("\n".join(map(json.dumps, records)))
    write(data="in.jsonl", columns={"id": "id", "ticks": planted.CLASSES}, **SETTINGS)
    give_gold(casekit.load(), frame[:1].assign(truth="Waste|Noise"))

    fixed = casekit.load().fix("out.jsonl", columns=False)

    written = [*map(json.loads, Path("out.jsonl").read_text().splitlines())]
    assert written == [records[0] | {"Trees": 0, "Noise": 1}, *records[1:]]
    assert (fixed.changed, not_made(fixed)) == (1, [])


def test_a_decision_that_an_edit_has_overtaken_is_named(cli, write):
    frame = planted.corpus(40)
    frame.loc[:6, "label"] = ["Noise"] * 6 + ["Other"]
    frame.loc[:6, "truth"] = ["Waste", "Trees", "Roads", "Water", "Noise", "Waste", "Roads"]
    settings = {"columns": {"id": "id"}, "exclude": ["Other"], **SETTINGS}
    write(frame, **settings)
    answer(casekit.load(), frame, rows=40)
    answer(casekit.load(), frame, "other.csv", catch_alls=True)

    frame.loc[[0, 4, 6], "text"] += " again"  # the label of row 4 was kept
    frame.loc[[1, 2], "label"] = ["Water", "Roads"]  # row 2 is corrected by hand
    write(frame, **settings)
    fixed = casekit.load().fix()

    assert fixed.changed == 2
    assert sorted(not_made(fixed)) == [
        ("", "Noise", "it was to become Waste, but its text has been edited or deleted since"),
        ("", "Other", "it was to become Roads, but its text has been edited or deleted since"),
        ("r1", "Noise", "it was to become Trees, but its label has been changed since"),
        ("r1", "Water", "it needs a second look"),
    ]
    assert "3 changes could not be made" in cli("fix", "-o", "out.csv")
    with page.opened(casekit.load()) as session:
        [listed] = [finding.items for finding in corrected_file(session).receipt if "not be made" in finding.said]
    assert sorted(item.split(":")[0] for item in listed) == [
        "A row, under Noise",
        "A row, under Other",
        "Row r1, under Noise",
        "Row r1, under Water",
    ]


def test_a_row_that_was_corrected_twice_has_no_decision_left_over(write):
    frame = planted.corpus(40)
    frame.loc[0, "label"] = "Noise"
    for truth in ("Waste", "Trees"):
        write(frame, columns={"id": "id"}, **SETTINGS)
        give_gold(casekit.load(), frame[:1].assign(truth=truth))
        frame = casekit.load().fix().frame
    write(frame, columns={"id": "id"}, **SETTINGS)
    assert (frame["label"][0], not_made(casekit.load().fix())) == ("Trees", [])


@pytest.mark.parametrize("header", ["note,note,note.1", "note.1,note,note", ",Unnamed: 2,"])
@pytest.mark.parametrize("suffix", ["csv", "xlsx"])
def test_no_column_vanishes_whatever_the_headers(write, header, suffix):
    rows = [["text", "label", *header.split(",")], ["oak", "Trees", "a", "b", "c"], ["leak", "Water", "d", "e", "f"]]
    save = pd.DataFrame.to_csv if suffix == "csv" else pd.DataFrame.to_excel
    save(pd.DataFrame(rows), f"in.{suffix}", header=False, index=False)
    write(data=f"in.{suffix}", **SETTINGS)
    study = casekit.load()

    assert study.fix(columns=False).frame.to_numpy().tolist() == rows[1:]
    study.fix("out.tsv", columns=False)
    assert pd.read_csv("out.tsv", sep="\t", header=None, keep_default_na=False).to_numpy().tolist() == rows
    study.fix("out.parquet", columns=False)
    assert pd.read_parquet("out.parquet").to_numpy().tolist() == rows[1:]
