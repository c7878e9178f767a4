"""What `init` guesses from a table, and what it asks."""

from pathlib import Path

import pandas as pd
import pytest
import yaml

import casekit
from tests.support import planted


def test_init_guesses_columns_and_catch_alls(cli):
    labels = ["NA", "None", "007", "No", "Other", "Misc.", "Trash / Debris", "Trash/Debris", "trash/debris", "a: b #c"]
    frame = pd.DataFrame({"Ticket ID": range(40), "Status": "open", "Request Type": labels * 4})
    frame.assign(Details=planted.corpus(40)["text"]).to_csv("data.csv", sep=";", index=False)
    assert "bare codes: '007'" in cli("init", "data.csv")

    settings = yaml.safe_load(Path("corpus.yaml").read_text())
    assert settings["columns"] == {"text": "Details", "label": "Request Type", "id": "Ticket ID"}
    assert sorted(settings["exclude"]) == ["Misc.", "Other"]
    assert casekit.load().corpus.rubric.names == ["007", "NA", "No", "None", "Trash/Debris", "a: b #c"]
    assert "--force" in cli("init", "data.csv", status=2)


def test_init_asks_what_bare_codes_mean():
    planted.corpus(20).assign(label=["7.0", "SR-2"] * 10)[["text", "label"]].to_csv("data.csv", index=False)
    casekit.init("data.csv", describe={"7": "trash", "SR-2": "trees: limbs"}.get)

    assert [item.gloss for item in casekit.load().corpus.rubric.classes] == ["7: trash", "SR-2: trees: limbs"]


@pytest.fixture
def export():
    """Write a table whose column names give no hint, with the label as a name, as a code and as a copy."""
    frame = planted.corpus(400)
    table = pd.DataFrame(
        {
            "STATE_CD": frame.index % 37,
            "NARRATIVE": frame["text"],
            "SUBJ": "a few more words",
            "PART_CD": frame["label"].map(planted.CLASSES.index) + 100,
            "PART": frame["label"],
            "COPY": frame["label"],
            "URGENT": frame["text"].str.contains("leak|siren|pothole|oak"),
        }
    )
    Path("a.csv").write_text("Title\n" + table.to_csv(sep=";", index=False))
    return frame


def test_the_label_is_what_the_text_predicts_and_the_runners_up_are_named(cli, export):
    assert "could also be" in cli("init", "a.csv")

    settings = yaml.safe_load(Path("corpus.yaml").read_text())
    assert settings["columns"] == {"text": "NARRATIVE", "label": "PART", "follows": ["PART_CD"]}
    assert "predictions" not in settings
    assert settings["format"] == {"delimiter": ";", "header": 2}
    assert settings["classes"]["Waste"]["code"] == "100"


def test_options_overrule_the_guess(cli, export):
    cli("init", "a.csv")

    cli("init", "a.csv", "--force", "--label", "part_cd", "--text", "SUBJ", "--text", "NARRATIVE")

    corpus = casekit.load().corpus
    assert corpus.rows["label"].equals(export["label"])
    assert corpus.config.columns.text == ["SUBJ", "NARRATIVE"]
