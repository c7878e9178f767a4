"""Other tools' exports give the label that a person chose, from `init` alone. The records are model-written."""

import json

import pandas as pd
import pytest

import casekit
from tests.support import planted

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
def test_an_annotation_tools_export_gives_the_labels_that_were_submitted(cli, tool, suffix):
    """In each export, the annotator turned down the first two records."""
    frame = pd.DataFrame([tool(i, *row) for i, row in enumerate(ROWS)])
    name = f"export.{suffix}"
    if suffix == "csv":
        frame.to_csv(name, index=False)
    else:
        frame.to_json(name, orient="records", lines=suffix == "jsonl")

    cli("init", name)
    corpus = casekit.load().corpus
    assert corpus.rows[["text", "label"]].values.tolist() == ROWS[2:]
    assert not corpus.config.predictions
    assert sum(corpus.dropped.values()) == 2
    assert all("annotator" in reason for reason in corpus.dropped)

    assert corpus.config.format.export

    cli("fix", "-o", "fixed.parquet")
    assert pd.read_parquet("fixed.parquet")["label"][2:].tolist() == [label for _, label in ROWS[2:]]


def test_an_ordinary_table_is_not_taken_for_an_export(cli, write):
    frame = pd.DataFrame(ROWS, columns=["text", "label"]).assign(
        answer="accept", accept="yes", data="1", annotations=""
    )
    write(frame, classes=planted.CLASSES)
    assert len(casekit.load().corpus) == 40

    write(frame.assign(answer="no", _task_hash=1), classes=planted.CLASSES, format={"export": "none"})
    assert len(casekit.load().corpus) == 40


def test_a_task_counts_once_with_the_label_that_most_of_its_coders_gave(cli):
    rows = [
        (i, text, coded) for i, (text, label) in enumerate(ROWS) for coded in ["Noise", label, label][: 3 - (i == 0)]
    ]
    pd.DataFrame(rows, columns=["id", "text", "label"]).to_csv("coded.csv", index=False)
    cli("init", "coded.csv")
    corpus = casekit.load().corpus

    assert corpus.rows[["text", "label"]].values.tolist() == ROWS[ROWS[0][1] != "Noise" :]
    assert corpus.dropped["further codings of the same id"] == 79


@pytest.mark.parametrize("marks", [["annotation_id", "annotator", "lead_time"], []])
def test_label_studios_nested_choices_are_not_taken_for_classes(cli, marks):
    cells = [json.dumps({"choices": [label, "Noise"]}) if i == 0 else label for i, (_, label) in enumerate(ROWS)]
    frame = pd.DataFrame(dict.fromkeys(marks, range(40)) | {"topic": cells})
    frame.assign(text=[text for text, _ in ROWS]).to_csv("export.csv", index=False)
    cli("init", "export.csv")

    assert casekit.load().corpus.rubric.names == sorted(planted.CLASSES)


def test_a_parquets_numbered_labels_get_their_class_names(cli):
    import datasets

    features = datasets.Features(
        {"text": datasets.Value("string"), "label": datasets.ClassLabel(names=planted.CLASSES)}
    )
    numbers = [-1, *(planted.CLASSES.index(label) for _, label in ROWS[1:])]
    datasets.Dataset.from_dict({"text": [text for text, _ in ROWS], "label": numbers}, features).to_parquet("a.parquet")
    cli("init", "a.parquet")
    corpus = casekit.load().corpus

    assert corpus.rows[["text", "label"]].values.tolist() == ROWS[1:]
    assert corpus.dropped == {"no label": 1}
