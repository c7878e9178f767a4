"""Rows with no label, a catch-all or an invalid code: people sort them, a panel votes, and a model fills the rest."""

import json
import random
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import casekit
from casekit.corpus.corpus import Status
from casekit.evidence.suggestions import suggestions
from tests.support import awkward, page, planted
from tests.support.sheets import answer_once, give_gold

SETTINGS = {"classes": planted.CLASSES, "columns": {"id": "id"}, "judges": []}


def with_blanks(rows=200):
    """Every tenth row has no label."""
    frame = planted.corpus(rows)[["id", "text", "label", "truth"]]
    return frame.assign(label=frame["label"].mask(frame.index % 10 == 0, ""))


def read(name):
    return pd.read_csv(name, dtype=str, keep_default_na=False)


def suggested(study):
    evidence = study._workspace.evidence()
    result = suggestions(evidence)
    names = [evidence.corpus.rubric.names[k] for k in result.classes[:, 0]]
    return pd.Series(names, evidence.corpus.texts["id"].iloc[result.rows])


def test_a_blank_needs_a_class_and_a_missing_value_does_not(write):
    frame = with_blanks(40)
    frame.loc[[1, 2], "label"] = ["Refused", "Other"]
    write(frame, exclude=["Other"], missing=["Refused"], **SETTINGS)

    corpus = casekit.load().corpus

    kinds = dict(zip(corpus.texts["id"][len(corpus) :], corpus.status[len(corpus) :], strict=True))
    assert kinds == {"r2": Status.CATCH_ALL} | dict.fromkeys(["r0", "r10", "r20", "r30"], Status.NO_LABEL)
    assert (len(corpus), corpus.dropped) == (34, {"no label": 5, "excluded": 1})


def test_a_text_that_only_one_coder_passed_over_needs_no_class():
    frame = pd.DataFrame({"text": ["oak", "pipe", "loud"], "a": ["Trees", "", ""], "b": ["Trees", "Water", ""]})

    corpus = casekit.from_frame(frame, classes=planted.CLASSES, columns={"codings": ["a", "b"]}).corpus

    assert corpus.texts["text"].iloc[corpus.needing_a_class].tolist() == ["loud"]


def test_sort_counts_the_rows_left_and_its_answers_reach_the_file(write):
    write(frame := with_blanks(), **SETTINGS)

    with page.opened(casekit.load()) as session:
        assert session.snapshots.latest.standings["catch-alls"].said.endswith("20 rows are left to sort.")
        shown = page.answer_on(session, page.truthful(frame), 3, "catch-alls")
        assert page.settled(session).standings["catch-alls"].said.endswith("17 rows are left to sort.")
        tab = session.tab("model", "model")
        assert session.undo(tab)[1].item.label == ""
    answer_once(casekit.load(), frame, first=5, catch_alls=True)
    fixed = casekit.load().fix("out.csv")

    out = read("out.csv")
    by_people = out["casekit_source"] == "human"
    assert "18 rows are left to sort." in read("sheet.csv")["meaning"][0]
    assert (fixed.sources, fixed.needing_a_class) == ({"human": 7}, 13)
    assert {text for text, _ in shown[:2]} <= set(out["text"][by_people])
    assert out["label"].tolist() == frame["truth"].where(by_people, frame["label"]).tolist()


@pytest.mark.parametrize(
    "writer",
    [awkward.delimited, awkward.json_lines, awkward.pandas_json, awkward.workbook, awkward.label_studio_csv],
    ids=lambda writer: writer.__name__,
)
def test_gold_fills_blank_cells(write, writer):
    suffix, column = awkward.WRITERS[writer]
    frame = with_blanks(40)
    Path(f"in{suffix}").write_bytes(writer(frame[["id", "text", "label"]].to_dict("records"), random.Random(0)))
    settings = SETTINGS | {"columns": {"id": "id", "label": column}}
    write(data=f"in{suffix}", **settings)
    give_gold(casekit.load(), frame[frame["label"] == ""])

    assert casekit.load().fix(f"out{suffix}").changed == 4

    write(data=f"out{suffix}", **settings)
    assert casekit.load().corpus.rows["label"].tolist() == frame["truth"].tolist()


def one_hot(name):
    return [int(name == other) for other in planted.CLASSES]


FORMS = {
    "number": (lambda name: {"label": planted.CLASSES.index(name)}, {}),
    "list": (lambda name: {"label": [name]}, {}),
    "vector": (lambda name: {"label": one_hot(name)}, {}),
    "nested": (lambda name: {"meta": {"label": name}}, {"label": "meta.label"}),
    "ticks": (lambda name: dict(zip(planted.CLASSES, one_hot(name), strict=True)), {"ticks": planted.CLASSES}),
}


@pytest.mark.parametrize("suffix", [".jsonl", ".parquet"])
@pytest.mark.parametrize("form", FORMS)
def test_a_null_or_absent_cell_is_filled_as_its_column_is_written(write, form, suffix):
    cells, columns = FORMS[form]
    frame = with_blanks(40)[::-1]
    whole = [{"id": row.id, "text": row.text} | cells(row.truth) for row in frame.itertuples()]
    records = [{"id": row.id, "text": row.text} | (cells(row.label) if row.label else {}) for row in frame.itertuples()]
    Path("in.jsonl").write_text("\n".join(map(json.dumps, records)))
    pq.write_table(pa.Table.from_pylist(records), "in.parquet")
    classes = {name: {"code": str(code)} for code, name in enumerate(planted.CLASSES)}
    write(data=f"in{suffix}", classes=classes, columns={"id": "id", **columns}, judges=[])
    give_gold(casekit.load(), frame[frame["label"] == ""])

    casekit.load().fix(f"out{suffix}", columns=False)

    if suffix == ".parquet":
        out = pq.read_table("out.parquet").to_pylist()
    else:
        out = [*map(json.loads, Path("out.jsonl").read_text().splitlines())]
    assert out == whole or (form == "ticks" and [without_gaps(own) for own in out] == [*map(without_gaps, whole)])


def without_gaps(record):
    return {name: value for name, value in record.items() if value}


def test_a_csv_row_that_ends_before_its_label_is_filled(write):
    Path("rows.csv").write_text("id,text,note,label\nr0,oak,x,Trees\nr1,pipe\nr2,loud,y,Noise\n")
    write(data="rows.csv", **SETTINGS)
    give_gold(casekit.load(), pd.DataFrame({"id": ["r1"], "truth": "Water"}))

    casekit.load().fix("out.csv", columns=False)

    assert Path("out.csv").read_text().splitlines()[2] == "r1,pipe,,Water"


def test_a_task_without_an_annotation_is_named_and_a_plain_table_takes_its_class(write):
    tasks = json.loads(awkward.label_studio(planted.corpus(20).to_dict("records"), random.Random(0)))
    tasks[3]["annotations"] = []
    Path("in.json").write_text(json.dumps(tasks))
    write(data="in.json", **SETTINGS | {"columns": {"id": "id", "label": "topic"}})
    give_gold(casekit.load(), pd.DataFrame({"id": ["r3"], "truth": "Water"}))

    fixed = casekit.load().fix("out.json")

    assert (fixed.changed, [row.id for row in fixed.unresolved_rows]) == (0, ["r3"])
    assert casekit.load().fix().frame["topic"][3] == "Water"


def test_suggestions_fill_only_rows_that_need_a_class_and_people_come_first(write):
    frame = with_blanks()
    frame.loc[1, "label"] = "Noise" if frame["truth"][1] != "Noise" else "Waste"
    frame.loc[2, "label"] = "Other"
    frame.loc[3, ["text", "label"]] = ["thank you very much", "Other"]
    frame.loc[4, "label"] = "Z9"
    pd.DataFrame({"code": [f"A{k}" for k in range(5)], "title": planted.CLASSES}).to_csv("book.csv", index=False)
    write(frame, rubric="book.csv", exclude=["Other"], columns={"id": "id"}, judges=[])
    chosen = "Noise" if frame["truth"][0] != "Noise" else "Waste"
    give_gold(casekit.load(), pd.DataFrame({"id": ["r0", "r10"], "truth": [chosen, "none"]}))

    fixed = casekit.load().fix("out.csv", accept="suggested")

    out = read("out.csv")
    expected = frame["truth"].copy()
    expected[[0, 1, 3, 10]] = [chosen, frame["label"][1], "Other", ""]
    assert out["label"].tolist() == expected.tolist()
    assert fixed.sources == {"human": 1, "model": 20}
    assert out.index[out["casekit_source"] == "model"].tolist() == [2, 4, *range(20, 200, 10)]


@pytest.mark.parametrize("columns", [True, False])
def test_a_filled_cell_is_no_evidence_until_a_person_has_seen_it(write, columns):
    frame = with_blanks()
    frame.loc[2, "label"] = "Other"
    frame.loc[200] = ["copy", frame["text"][5], "", frame["truth"][5]]
    settings = SETTINGS | {"exclude": ["Other"]}
    write(frame, **settings)
    before = casekit.load().corpus
    casekit.load().fix("filled.csv", accept="suggested", columns=columns)
    assert casekit.load().corpus.texts.equals(before.texts), "the record spoilt the original"
    if columns:  # which say it in any folder
        Path(".casekit").rename("elsewhere")

    write(data="filled.csv", **settings)
    after = casekit.load().corpus
    assert after.texts[["id", "label"]].equals(before.texts[["id", "label"]])
    assert after.dropped == before.dropped
    assert suggested(casekit.load()).tolist() == frame["truth"][after.position[len(after) :]].tolist()
    assert casekit.load().fix(accept="suggested", columns=columns).changed == 0
    assert read("filled.csv")["label"][200] == (frame["truth"][5] if columns else ""), "only a mark tells copies apart"

    other = "Noise" if frame["truth"][10] != "Noise" else "Waste"
    truth = [frame["truth"][0], other, "none", "Other"]
    give_gold(casekit.load(), pd.DataFrame({"id": ["r0", "r10", "r20", "r2"], "truth": truth}))
    casekit.load().fix("seen.csv", columns=columns)
    assert read("seen.csv")["label"][[0, 10, 20, 2]].tolist() == [*truth[:2], "", "Other"]

    write(data="seen.csv", **settings)
    assert set(casekit.load().corpus.rows["id"]) - set(before.rows["id"]) == {"r0", "r10"}
    assert casekit.load().fix(accept="suggested", columns=columns).changed == 0


def test_a_bundle_keeps_a_models_cells_out_of_the_rate(write):
    write(with_blanks(), **SETTINGS | {"judges": planted.JUDGE})
    casekit.load().fix("filled.csv", accept="suggested", columns=False)
    write(data="filled.csv", **SETTINGS | {"judges": planted.JUDGE})

    casekit.load().report("report.html", bundle="bundle")

    corpus = casekit.load(next(Path("bundle").rglob("corpus.yaml"))).corpus
    assert (len(corpus), (corpus.filled_by_model >= 0).sum()) == (180, 20)


@pytest.mark.parametrize("shortlist", [False, 5])
def test_the_panel_is_paid_once_for_the_least_certain_and_votes_only_on_their_suggestion(cli, write, vendor, shortlist):
    frame = with_blanks()
    vague = {"about this, call 352-555-0142": "Trees", "please see to it": "Roads"}
    frame.loc[[0, 10], "text"] = list(vague)
    vendor.answer = lambda text: json.dumps({"labels": ["Trees" if "about" in text else "Roads"]})
    settings = {"classes": [*planted.CLASSES, "Zoning"], "shortlist": shortlist, "judges": [vendor.judge()]}
    write(frame, **SETTINGS | settings)

    assert cli("judge", "--unsorted", 2, "--dry-run", "--json")["calls"] == 2
    cli("judge", "--unsorted", 2, status=2)  # nobody has agreed to spend
    assert not vendor.asked
    assert cli("judge", "--unsorted", 2, "--yes", "--json")["unsorted"]["voted"] == 2
    assert not any("0142" in text for text in vendor.asked)
    assert suggested(casekit.load())[["r0", "r10"]].tolist() == list(vague.values())
    assert casekit.load().judge(unsorted=2, yes=True).calls == 0
    assert casekit.load().judge(unsorted=3, yes=True).calls == 1

    give_gold(casekit.load(), pd.DataFrame({"id": ["r0"], "truth": "Roads"}))
    casekit.load().fix("out.csv")
    write(data="out.csv", **SETTINGS | settings)
    assert (casekit.load().headline().judged, casekit.load().headline().unsupported.rate) == (0, None)
    assert sum(vendor.asked.values()) == 3


def test_unsorted_stops_at_the_cap(write, vendor):
    write(with_blanks(), **SETTINGS | {"judges": [vendor.judge()]})

    run = casekit.load().judge(unsorted=10, max_cost=0)

    assert (run.ok, run.calls, len(vendor.asked)) == (False, 0, 0)


@pytest.mark.parametrize("name", ["rows.csv", "rows.xlsx", "rows.jsonl", "rows.parquet"])
@pytest.mark.parametrize("label_column", [[], ["category"]])
def test_a_corpus_with_no_labels_is_sorted_and_filled(cli, name, label_column):
    frame = planted.corpus(40)
    table = frame[["id", "text"]].assign(**dict.fromkeys(label_column))
    {
        "rows.csv": lambda: table.to_csv(name, index=False),
        "rows.xlsx": lambda: table.to_excel(name, index=False),
        "rows.jsonl": lambda: table.to_json(name, orient="records", lines=True),
        "rows.parquet": lambda: table.to_parquet(name),
    }[name]()
    book = {"code": [f"A{k}" for k in range(5)], "title": planted.CLASSES}
    pd.DataFrame(book | {"description": [*map(", ".join, planted.TOPICS.values())]}).to_csv("book.csv", index=False)
    assert "40 rows that need a class" in cli("init", name, "--codebook", "book.csv")
    assert "has not read these rows" in cli("fix", "--accept", "suggested", "-o", "out.csv", status=1)
    Path("corpus.yaml").write_text(Path("corpus.yaml").read_text().replace("- local", "[]"))

    answer_once(casekit.load(), frame, first=3)
    fixed = cli("fix", "--accept", "suggested", "-o", f"out-{name}", "--json")

    assert fixed["sources"] == {"human": 3, "model": 37}
    codes = frame["truth"].map(dict(zip(book["title"], book["code"], strict=True)))
    assert casekit.read_table(f"out-{name}")[[*label_column, "label"][0]].tolist() == codes.tolist()


@pytest.mark.parametrize(
    "command",
    [
        "audit",
        "floors",
        "calibrate",
        "taxonomy",
        "graph",
        "score",
        "transfer",
        "report -o report.html",
        "export-targets -o targets.csv",
        "judge --sample 5",
        "review --out sheet.csv --worst 5",
    ],
)
def test_without_labels_other_commands_say_what_is_missing(cli, write, vendor, command):
    write(planted.corpus(20)[["id", "text"]], **SETTINGS | {"judges": [vendor.judge()]})

    assert "No row has a class yet" in cli(*command.split(), status=1)


def test_a_frame_with_no_labels_is_judged_and_reviewed(vendor):
    frame = planted.corpus(20)
    study = casekit.from_frame(frame[["id", "text"]], **SETTINGS | {"judges": [vendor.judge()]})

    assert (study.plan().calls, study.judge().calls) == (0, 0)
    assert study.judge(unsorted=20, yes=True).calls == 20
    with page.opened(study) as session:
        page.answer_on(session, page.truthful(frame), 2, "catch-alls")
        assert page.settled(session).progress.headline == "18 rows are left to sort"

    assert "2 rows are sorted, and 18 left." in str(study.headline())
    assert study.fix(accept="suggested").frame["label"].tolist() == frame["truth"].tolist()
