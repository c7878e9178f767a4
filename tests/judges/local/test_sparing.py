"""The second model reads only the texts on which the first leaves doubt."""

from zlib import crc32

import numpy as np
import pytest

from casekit.corpus.rubric import Rubric
from casekit.judges.local.embedding import EmbeddingJudge
from casekit.judges.local.matching import unit_length
from casekit.judges.local.models import Reading

CLASSES = ["roads", "trees", "waste", "noise"]
TEXTS = [f"{CLASSES[i % 4]} {i}" for i in range(3000)]
TRUTH = np.arange(len(TEXTS)) % 4


class Models:
    """Each sees a text's first word, through noise of its own."""

    def __init__(self):
        self.read = {"first": set(), "second": set()}

    def __call__(self, model, texts):
        self.read[model] |= set(texts)
        noise = [np.random.default_rng(crc32(f"{model} {text}".encode())).normal(0, 0.4, 16) for text in texts]
        topics = np.eye(16)[[CLASSES.index(text.split()[0].lower()) for text in texts]]
        vectors = topics + np.array([[text[-1].isdigit()] for text in texts]) * noise
        return Reading(unit_length(vectors).astype(np.float16), np.zeros(len(texts), dtype=bool))


def judge(spares_second):
    return EmbeddingJudge(Rubric(classes=CLASSES), Models(), ["first", "second"], "en", spares_second)


def scores(judge, texts, fit):
    return np.vstack([*judge.scores(texts, fit)])


def test_it_reads_a_third_and_keeps_most_of_its_gain():
    sparing, both = judge(True), judge(False)
    alone = EmbeddingJudge(Rubric(classes=CLASSES), Models(), ["first"], "en")

    spared, whole, first = ((scores(j, TEXTS, j.fit(TEXTS)).argmax(1) == TRUTH).mean() for j in (sparing, both, alone))

    assert len(sparing.apply.read["second"]) < len(TEXTS) / 3
    assert spared - first > (whole - first) / 2 > 0


def test_a_text_scores_the_same_alone_and_among_others():
    sparing = judge(True)
    fit = sparing.fit(TEXTS)

    one_by_one = np.vstack([scores(judge(True), [text], fit) for text in TEXTS[:20]])

    assert one_by_one == pytest.approx(scores(sparing, TEXTS, fit)[:20], abs=1e-4)


@pytest.mark.parametrize(("fitted_sparing", "texts"), [(True, 500), (False, 3000)])
def test_it_reads_all_under_a_small_fit_or_one_that_spared_nothing(fitted_sparing, texts):
    fit = judge(fitted_sparing).fit(TEXTS[:texts])
    later = judge(True)

    scores(later, TEXTS, fit)

    assert later.apply.read["second"] >= set(TEXTS)
