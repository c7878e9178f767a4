"""Each class's probability, on planted truth."""

import numpy as np
import pandas as pd
import pytest
from scipy.sparse import csr_array

import casekit
from casekit.quality.class_model import ClassModel, NewTexts
from casekit.quality.out_of_sample import OutOfSample
from casekit.stats.answers import Answers, State
from tests.support import planted, trades
from tests.support.sheets import answer, answer_once

SETTINGS = {"classes": planted.CLASSES, "columns": {"id": "id"}, "judges": [], "strip": False}


def evidence_of(frame, **settings):
    return casekit.from_frame(frame, **SETTINGS | settings)._workspace.evidence()


def stacked(blocks):
    return np.vstack([scores for _, scores in blocks])


def new(texts):
    return NewTexts(pd.Series(list(texts), dtype="str"), None)


def codes(names):
    return np.array([planted.CLASSES.index(name) for name in names])


def test_new_texts_get_their_class_as_surely_as_the_office_files_them_there():
    model = evidence_of(planted.corpus(400, flips=0.2)).class_model
    fresh = planted.corpus(200, seed=1)

    probabilities = stacked(model.of_new(new(fresh["text"])))

    assert (probabilities.argmax(axis=1) == codes(fresh["truth"])).mean() > 0.97
    assert probabilities.max(axis=1).mean() == pytest.approx(0.8, abs=0.06)
    assert probabilities.sum(axis=1) == pytest.approx(1, abs=1e-5)


def test_with_no_labels_the_names_decide():
    trades.codebook().to_csv("book.csv", index=False)
    frame = trades.ads(60).assign(label="")
    study = casekit.from_frame(frame, rubric="book.csv", judges=[], strip=False)
    model = study._workspace.evidence().class_model

    best = stacked(model.of_rows(np.arange(60))).argmax(axis=1)

    assert [study.corpus.rubric.classes[k].code for k in best] == frame["truth"].tolist()
    assert model.familiarity_of_new(new(frame["text"][:2])).tolist() == [0, 0]


def test_a_row_and_its_copies_do_not_vouch_for_it():
    frame = planted.corpus(200)
    frame.loc[:3, ["text", "label"]] = "oak maple stump by the old quarry gate", "Noise"
    model = evidence_of(frame).class_model
    text = new(frame["text"][:1])
    [left_out] = model.read(np.arange(4))
    [never_seen] = model.fitted_to(np.arange(200) >= 4).read(np.arange(4))

    assert left_out.shares == pytest.approx(never_seen.shares, abs=1e-4)
    assert model.familiarity_of_rows(np.arange(4)).max() < 0.9
    assert model.familiarity_of_new(text) == pytest.approx([1], abs=1e-4)


def with_embeddings(frame, embeddings):
    """A model whose proxy has no opinion, and its reading of any embeddings."""

    def reading(vectors):
        shape = len(vectors), len(planted.CLASSES)
        state = np.full(len(vectors), State.ANSWERED)
        return Answers("local", "local", state, csr_array(shape), support=np.full(shape, 0.5), embeddings=vectors)

    corpus = evidence_of(frame).corpus
    return ClassModel.of(OutOfSample(corpus, embeddings), reading(embeddings), corpus.recorded), reading


def on_a_sphere(rows):
    """Two classes that no plane divides, and texts that say nothing."""
    embeddings = np.random.default_rng(0).normal(size=(rows, 3))
    labels = np.where(embeddings[:, 0] * embeddings[:, 1] > 0, "Waste", "Trees")
    return pd.DataFrame({"id": range(rows), "text": [str(1000 + i) for i in range(rows)], "label": labels}), embeddings


def test_classes_that_no_plane_divides_are_told_apart_by_the_closest_texts():
    frame, embeddings = on_a_sphere(400)
    model, reading = with_embeddings(frame[:300], embeddings[:300])

    best = stacked(model.of_new(NewTexts(frame["text"][300:], reading(embeddings[300:])))).argmax(axis=1)

    assert (best == codes(frame["label"][300:])).mean() > 0.9


def test_a_rows_probabilities_do_not_follow_its_own_label():
    frame, embeddings = on_a_sphere(300)

    def witnessed(label):
        frame.loc[0, "label"] = label
        return stacked(with_embeddings(frame, embeddings)[0].of_rows(np.array([0])))

    assert witnessed("Roads") == pytest.approx(witnessed("Noise"), abs=1e-3)


def test_rows_that_are_held_out_teach_nothing():
    frame = planted.corpus(200)
    test = np.arange(200) >= 120
    relabelled = frame.assign(label=frame["label"].mask(test, "Noise"))

    def by_both_ways(frame):
        evidence = evidence_of(frame)
        models = evidence.holding_out(test).class_model, evidence.class_model.fitted_to(~test)
        return np.stack([stacked(model.of_rows(np.arange(200))) for model in models])

    assert by_both_ways(relabelled) == pytest.approx(by_both_ways(frame), abs=1e-5)


def test_peoples_corrections_teach_the_suggestions_but_no_line_up(write):
    frame = planted.corpus(100)
    frame["label"] = frame["label"].mask((frame["label"] == "Trees") & (frame.index > 15), "Waste")
    write(frame, **SETTINGS)
    before = casekit.load()._workspace.evidence()
    tree = new(["oak maple pruning stump"])
    rivals = before.proxy_model.features.rivals

    answer_once(casekit.load(), frame, rows=100)
    after_one_keystroke = casekit.load()._workspace.evidence()
    answer_once(casekit.load(), frame, "again.csv", queue="second-look")
    after = casekit.load()._workspace.evidence()

    assert stacked(before.class_model.of_new(tree)).argmax() == planted.CLASSES.index("Waste")
    assert after_one_keystroke.class_model.labels.indices.tolist() == codes(frame["label"]).tolist()
    assert after.class_model.labels.indices.tolist() == codes(frame["truth"]).tolist()
    assert stacked(after.class_model.of_new(tree)).argmax() == planted.CLASSES.index("Trees")
    assert (after.proxy_model.features.rivals == rivals).all()


def test_rows_that_people_have_sorted_teach(write):
    frame = planted.corpus(100)
    frame["label"] = frame["label"].replace("Trees", "Other")
    write(frame, exclude=["Other"], **SETTINGS)
    tree = new(["oak maple pruning stump"])
    trees = planted.CLASSES.index("Trees")
    before = stacked(casekit.load()._workspace.evidence().class_model.of_new(tree))

    answer(casekit.load(), frame, catch_alls=True)

    assert before[0, trees] < 0.3
    assert stacked(casekit.load()._workspace.evidence().class_model.of_new(tree))[0, trees] > 0.9


def test_the_wrong_labels_of_new_texts_are_found():
    model = evidence_of(planted.corpus(300, flips=0.05)).class_model
    fresh = planted.corpus(100, seed=1, flips=0.1)
    labels = codes(fresh["label"])
    labels[0] = -1

    p_wrong = model.p_wrong_of_new(new(fresh["text"]), labels)

    assert np.isnan(p_wrong[0])
    assert (p_wrong[1:] > 0.3).tolist() == fresh["flipped"][1:].tolist()


def test_rows_with_no_label_do_not_make_a_catch_all_look_large():
    frame = planted.with_catch_all()
    blanks = planted.corpus(600, seed=1).assign(label="", id=lambda rows: "new " + rows["id"])

    def suggested(frame):
        evidence = evidence_of(frame, exclude=["Other"])
        classes = pd.Series(evidence.proxy_model.catch_alls.suggested, evidence.corpus.texts["id"])
        return classes[classes >= 0].to_dict()

    assert len(suggested(frame)) > 40
    assert suggested(pd.concat([frame, blanks], ignore_index=True)) == suggested(frame)


def test_a_corpus_of_catch_alls_alone_has_none_that_clearly_fits():
    evidence = evidence_of(planted.corpus(30).assign(label="Other"), exclude=["Other"])

    assert evidence.proxy_model.catch_alls.suggested.tolist() == [-1] * 30
