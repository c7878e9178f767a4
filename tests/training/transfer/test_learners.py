"""Each kind of learner, and the models that are saved."""

import json

import pytest
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.pipeline import make_union

from casekit.training.transfer.tfidf import fit_vectoriser
from tests.support import planted
from tests.support.docs import python_blocks
from tests.support.studies import grouped_study
from tests.support.vendor import honest


def test_the_fast_vectoriser_is_scikit_learns():
    texts, unseen = (planted.corpus(150, seed)["text"].str.title().tolist() for seed in (0, 1))
    usual = {"sublinear_tf": True, "min_df": 3}
    words = TfidfVectorizer(ngram_range=(1, 2), **usual)
    characters = TfidfVectorizer(analyzer="char_wb", ngram_range=(3, 5), **usual)
    expected = make_union(words, characters).fit(texts)
    vectoriser, features = fit_vectoriser(texts)

    assert abs(expected.transform(texts) - features).max() < 1e-5
    assert abs(expected.transform(unseen) - vectoriser.transform(unseen)).max() < 1e-5


def test_the_documented_lines_load_a_saved_model(fits):
    study = grouped_study(planted.corpus(300, yard=0.3))
    for _ in range(2):
        fits.clear()
        study.transfer(protocols=["in-group"], targets=["sets"], save="models")
    assert not fits

    code = python_blocks("transfer.md")[0]
    scope = {"texts": ["bagged leaves and twigs", "loud party music"]}
    exec(code, scope)
    assert scope["sets"] == [["Waste", "Trees"], ["Noise"]]


@pytest.mark.models
def test_a_tiny_encoder_learns_and_is_saved():
    import transformers

    words = [
        "[PAD]",
        "[UNK]",
        "[CLS]",
        "[SEP]",
        "[MASK]",
        *(word for topic in planted.TOPICS.values() for word in topic),
    ]
    transformers.BertTokenizer(vocab={word: i for i, word in enumerate(words)}).save_pretrained("tiny")
    sizes = {"hidden_size": 32, "num_hidden_layers": 1, "num_attention_heads": 2, "intermediate_size": 32}
    transformers.set_seed(0)
    transformers.BertModel(transformers.BertConfig(vocab_size=len(words), **sizes)).save_pretrained("tiny")
    options = {"protocols": ["cross-group"], "targets": ["sets"], "epochs": 25, "learning_rate": 0.01, "save": "models"}
    result = grouped_study(planted.corpus(240)).transfer(learners=["encoder:tiny"], **options)

    assert [arm.scores[0].accuracy > 0.7 for arm in result.arms] == [True, True]
    assert transformers.pipeline("text-classification", result.saved[0])("oak maple stump")[0]["label"] == "Trees"


@pytest.mark.models
def test_zero_shot_learners_need_no_training_rows():
    nli = "nli:MoritzLaurer/deberta-v3-base-zeroshot-v2.0"
    result = grouped_study(planted.corpus(36), classes=planted.TOPICS).transfer(learners=["nearest", nli])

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
    assert "examples" in prompts
    assert not any(f'{text}\\"' in prompts for text in vendor.asked)
    assert "name that model in corpus.yaml" in cli("transfer", "--learner", "llm:openai/other", status=2)
