"""Other tools' exports give the label that a person chose, from `init` alone. The records are model-written."""

import json
from pathlib import Path

import pandas as pd
import pytest
import yaml

import casekit
from tests import planted

ROWS = planted.corpus(40)[["text", "label"]].values.tolist()


def label_studio(i, text, label):
    def choice(name):
        return {"result": [{"type": "choices", "value": {"choices": [name]}}]}

    annotations = [choice(label) | {"was_cancelled": i < 2}]
    return {"id": i, "data": {"text": text}, "annotations": annotations, "predictions": [choice("Noise")]}


def argilla(i, text, label):
    response = {"value": label, "status": "discarded" if i < 2 else "submitted"}
    return {
        "id": i,
        "fields": {"text": text},
        "suggestions": {"topic": {"value": "Noise"}},
        "responses": {"topic": [response]},
    }


def argilla_flat(i, text, label):
    status = ["discarded" if i < 2 else "submitted"]
    return {
        "id": i,
        "text": text,
        "label.suggestion": "Noise",
        "label.responses": [label],
        "label.responses.status": status,
    }


def prodigy(i, text, label):
    return {"text": text, "_task_hash": i, "accept": [label], "answer": ["reject", "ignore", "accept"][min(i, 2)]}


def prodigy_binary(i, text, label):
    return {"text": text, "_task_hash": i, "label": label, "answer": "reject" if i < 2 else "accept"}


@pytest.mark.parametrize("suffix", ["json", "jsonl", "csv"])
@pytest.mark.parametrize("tool", [label_studio, argilla, argilla_flat, prodigy, prodigy_binary])
def test_annotation_tools(cli, tool, suffix):
    frame = pd.DataFrame([tool(i, *row) for i, row in enumerate(ROWS)])
    name = f"export.{suffix}"
    frame.to_csv(name, index=False) if suffix == "csv" else frame.to_json(
        name, orient="records", lines=suffix == "jsonl"
    )
    cli("init", name)
    corpus = casekit.load().corpus
    assert corpus.rows[["text", "label"]].values.tolist() == ROWS[2:] and not corpus.config.predictions
    assert sum(corpus.dropped.values()) == 2 and all("annotator" in reason for reason in corpus.dropped)
    cli("fix", "-o", "fixed.csv")
    assert pd.read_csv("fixed.csv")["casekit_label"][2:].tolist() == [label for _, label in ROWS[2:]]


def test_label_studios_csv_with_nested_choices(cli):
    cells = [json.dumps({"choices": [label, "Noise"]}) if i == 0 else label for i, (_, label) in enumerate(ROWS)]
    frame = pd.DataFrame({"annotation_id": range(40), "annotator": 1, "lead_time": 2.5, "topic": cells})
    frame.assign(text=[text for text, _ in ROWS]).to_csv("export.csv", index=False)
    cli("init", "export.csv")
    assert casekit.load().corpus.rubric.names == sorted(planted.CLASSES)


def test_a_parquets_class_names(cli):
    import datasets

    features = datasets.Features(
        {"text": datasets.Value("string"), "label": datasets.ClassLabel(names=planted.CLASSES)}
    )
    numbers = [-1, *(planted.CLASSES.index(label) for _, label in ROWS[1:])]
    datasets.Dataset.from_dict({"text": [text for text, _ in ROWS], "label": numbers}, features).to_parquet("a.parquet")
    cli("init", "a.parquet")
    corpus = casekit.load().corpus
    assert corpus.rows[["text", "label"]].values.tolist() == ROWS[1:] and corpus.dropped == {"no label": 1}


def test_the_label_is_what_the_text_predicts_and_the_runners_up_are_named(cli):
    frame = planted.corpus(400)
    table = pd.DataFrame({"STATE_CD": frame.index % 37, "NARRATIVE": frame["text"], "SUBJ": "a few more words"})
    table["PART_CD"], table["PART"], table["COPY"] = (
        frame["label"].map(planted.CLASSES.index) + 100,
        frame["label"],
        frame["label"],
    )
    table["URGENT"] = frame["text"].str.contains("leak|siren|pothole|oak")
    Path("a.csv").write_text("Title\n" + table.to_csv(sep=";", index=False))
    assert "could also be" in cli("init", "a.csv")
    settings = yaml.safe_load(Path("corpus.yaml").read_text())
    assert settings["columns"] == {"text": "NARRATIVE", "label": "PART"} and "predictions" not in settings
    assert settings["format"] == {"delimiter": ";", "header": 2} and settings["classes"]["Waste"]["code"] == "100"

    cli("init", "a.csv", "--force", "--label", "part_cd", "--text", "SUBJ", "--text", "NARRATIVE")
    corpus = casekit.load().corpus
    assert corpus.rows["label"].equals(frame["label"]) and corpus.config.columns.text == ["SUBJ", "NARRATIVE"]
