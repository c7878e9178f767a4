import json
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.pipeline import make_union

import casekit
from casekit.judges.local.embedding import EmbeddingJudge
from casekit.transfer.tfidf import Tfidf, fit_vectoriser
from tests import planted
from tests.conftest import ROOT
from tests.vendor import honest


def study(frame, **settings):
    return casekit.from_frame(frame, **planted.GROUPED | settings)


@pytest.fixture
def fits(monkeypatch):
    """The texts of every call to the default learner's `fit`."""
    calls, real = [], Tfidf.fit
    monkeypatch.setattr(Tfidf, "fit", lambda self, texts, *rest: calls.append(texts) or real(self, texts, *rest))
    return calls


def test_relabelling_hurts_a_stable_policy_and_sets_do_not():
    """A and B file yard waste under Waste, which the judge rejects; C files it under Trees."""
    frame = planted.corpus(900, yard=0.25, trees_in="C").replace({"truth": {"Waste|Trees": "Trees"}})
    frame.loc[frame["city"] == "C", "city"] = np.where(frame.index[frame["city"] == "C"] % 4, "A", "C")
    frame.loc[(frame["city"] == "A") & (frame["native"] == "Yard"), "label"] = "Waste"
    result = study(frame).transfer(protocols=["cross-group"])
    changes = {arm.targets: {pair.scores.name: pair.scores for pair in arm.against_raw} for arm in result.arms}
    assert changes["relabel"]["B"].intervals["accuracy"][1] < 0
    assert changes["sets"]["all"].defensible_accuracy >= 0 > changes["random"]["all"].defensible_accuracy
    assert "also do the defensible scoring" in result.notes[-1]


@pytest.mark.parametrize("protocol", ["in-group", "cross-group", "matrix", "temporal"])
@pytest.mark.models
def test_nothing_of_a_test_row_reaches_a_learner(protocol, monkeypatch, tmp_path):
    """Change every test row's text, label and set: what the learner and the filling judge are given stays."""
    given, real_fit, real_judge = [], Tfidf.fit, EmbeddingJudge.fit

    def fit(self, texts, targets, seed):
        given.append((texts, (targets.toarray() if targets.ndim == 2 else targets).tolist()))
        real_fit(self, texts, targets, seed)

    monkeypatch.setattr(Tfidf, "fit", fit)
    monkeypatch.setattr(EmbeddingJudge, "fit", lambda self, texts: given.append((texts, [])) or real_judge(self, texts))
    frame = planted.corpus(90, flips=0.2).assign(split=["train"] * 72 + ["test"] * 18)
    frame["time"] = pd.date_range("2024-01-01", periods=90).astype(str)
    other = pd.concat([frame[:72], planted.corpus(90, seed=1)[72:].assign(split="test", time=frame["time"][72:])])
    runs = []
    for rows in (frame, other):
        (folder := tmp_path / str(len(runs))).mkdir()
        judges = [{"local": "local", "models": ["sentence-transformers/all-MiniLM-L6-v2"]}]
        columns = {"group": "city", "split": "split", "time": "time"}
        one = casekit.from_frame(rows, folder, classes=planted.TOPICS, columns=columns, judges=judges)
        one.judge()  # fitted on test rows too, so it must not be what the targets come from
        given.clear()
        one.transfer(protocols=[protocol], fill="local")
        runs.append(list(given))
        assert not {text for texts, _ in given for text in texts} & set(rows["text"][72:])
    assert runs[0] == runs[1] != []


def test_repeats_of_a_test_text_are_removed_and_counted(fits):
    frame = planted.corpus(60).assign(split=["train"] * 45 + ["test"] * 15)
    frame.loc[1, "text"] = frame["text"][45].upper() + "!"
    one = study(frame, columns={"group": "city", "split": "split"})
    folds = one.transfer(protocols=["cross-group"], targets=["raw"]).folds
    assert [(fold.train, fold.duplicates) for fold in folds] == [(29, 1), (30, 0), (30, 0)]
    assert one.transfer(protocols=["cross-group"], targets=["raw"], keep_duplicates=True, cap=10).folds[0].train == 20


def test_folds_are_kept_and_feed_the_other_commands(cli, write, fits):
    frame = planted.corpus(240, yard=0.2, trees_in="C")
    write(frame, **planted.GROUPED)
    first = cli("transfer", "--json")
    trained = len(fits)
    write(frame[::-1], **planted.GROUPED)
    assert cli("transfer", "--json") == first and len(fits) == trained
    assert first["gaps"][0]["scores"]["accuracy"] > 0 == first["gaps"][0]["scores"]["defensible_accuracy"]
    scores = {model["name"]: model["macro_f1"] for model in cli("score", "--json")["models"]}
    assert scores == pytest.approx({arm["name"]: arm["scores"][0]["macro_f1"] for arm in first["arms"]})
    assert len(cli("graph", "--json")["confusion"]) == 8
    cli("report")
    assert 'id="transfer"' in Path("report.html").read_text()


def test_a_split_is_frozen_when_rows_are_added():
    before, after = (study(planted.corpus(rows), split=True).corpus.rows for rows in (120, 300))
    assert set(before.query("split == 'test'")["id"]) == set(after.query("split == 'test'")["id"])
    assert (before["split"] == "test").sum() == 30


def test_matrix_seeds_and_a_coarser_taxonomy(cli, write):
    write(planted.corpus(240, yard=0.3, trees_in="C"), **planted.GROUPED)
    result = cli("transfer", "--protocol", "matrix", "--protocol", "cross-group", "--seeds", 2, "--cap", 30, "--json")
    cells = result["matrices"][0]["macro_f1"]
    assert cells["A"]["C"] < cells["A"]["B"] and set(result["matrices"][0]["rho"]) == {
        "vocabulary",
        "class mix",
        "length",
    }
    assert set(result["arms"][0]["over_seeds"]) == {"macro_f1", "accuracy", "defensible_accuracy"}
    Path("coarse.yaml").write_text("Waste: Green\nTrees: Green\n")
    assert cli("transfer", "--mapping", "coarse.yaml", "--json")["gaps"][0]["scores"]["accuracy"] == 0


def test_the_fast_vectoriser_is_scikit_learns():
    texts, unseen = (planted.corpus(150, seed)["text"].str.title().tolist() for seed in (0, 1))
    usual = {"sublinear_tf": True, "min_df": 3}
    words, characters = (
        TfidfVectorizer(ngram_range=(1, 2), **usual),
        TfidfVectorizer(analyzer="char_wb", ngram_range=(3, 5), **usual),
    )
    expected = make_union(words, characters).fit(texts)
    vectoriser, features = fit_vectoriser(texts)
    assert abs(expected.transform(texts) - features).max() < 1e-5
    assert abs(expected.transform(unseen) - vectoriser.transform(unseen)).max() < 1e-5


def test_the_documented_lines_load_a_saved_model(fits):
    one = study(planted.corpus(300, yard=0.3))
    for _ in range(2):
        fits.clear()
        one.transfer(protocols=["in-group"], targets=["sets"], save="models")
    assert not fits
    code = re.search(r"```python\n(.*?)```", (ROOT / "docs/transfer.md").read_text(), re.S)[1]
    scope = {"texts": ["bagged leaves and twigs", "loud party music"]}
    exec(code, scope)
    assert scope["sets"] == [["Waste", "Trees"], ["Noise"]]


@pytest.mark.models
def test_a_tiny_encoder_learns_and_is_saved():
    import transformers

    words = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *(word for own in planted.TOPICS.values() for word in own)]
    transformers.BertTokenizer(vocab={word: i for i, word in enumerate(words)}).save_pretrained("tiny")
    sizes = {"hidden_size": 32, "num_hidden_layers": 1, "num_attention_heads": 2, "intermediate_size": 32}
    transformers.set_seed(0)
    transformers.BertModel(transformers.BertConfig(vocab_size=len(words), **sizes)).save_pretrained("tiny")
    options = {"protocols": ["cross-group"], "targets": ["sets"], "epochs": 25, "learning_rate": 0.01, "save": "models"}
    result = study(planted.corpus(240)).transfer(learners=["encoder:tiny"], **options)
    assert [arm.scores[0].accuracy > 0.7 for arm in result.arms] == [True, True]
    assert transformers.pipeline("text-classification", result.saved[0])("oak maple stump")[0]["label"] == "Trees"


@pytest.mark.models
def test_zero_shot_learners():
    nli = "nli:MoritzLaurer/deberta-v3-base-zeroshot-v2.0"
    result = study(planted.corpus(36), classes=planted.TOPICS).transfer(learners=["nearest", nli])
    assert [(arm.protocol, arm.scores[0].accuracy > 0.6) for arm in result.arms] == [("zero-shot", True)] * 2


def test_llm_learners_share_the_store_and_budget(cli, write, vendor):
    frame = planted.corpus(120)
    write(frame, **planted.GROUPED | {"classes": planted.TOPICS}, learners=[vendor.judge(name="m")])
    vendor.answer = honest
    command = ["transfer", "--protocol", "cross-group", "--json"]
    command += [part for kind in ("llm", "llm-names", "llm-few-shot") for part in ("--learner", f"{kind}:m")]
    assert "Nothing was sent" in cli(*command, status=2)["error"]
    assert "--max-cost" in cli(*command, "--max-cost", 0.0005, status=1)["notes"][0]
    for _ in range(2):
        assert [arm["scores"][0]["accuracy"] for arm in cli(*command, "--yes")["arms"]] == [1, 1, 1]
    assert vendor.asked.total() == 3 * 30
    prompts = json.dumps([body["messages"][0] for body in vendor.bodies])
    assert "examples" in prompts and not any(f'{text}\\"' in prompts for text in vendor.asked)
    assert "name that model in corpus.yaml" in cli("transfer", "--learner", "llm:openai/other", status=2)
