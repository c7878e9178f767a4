"""Decisions that go straight into the store."""

from casekit.judges.ballot import TABLE
from casekit.review.items import Item


def decide(study, texts, to=None, reviewer="model", why=TABLE):
    """Keep the rows with these texts, or move them `to` a class. By default that is one decision in bulk."""
    corpus = study._workspace.corpus
    answers = []
    for row in corpus.texts["text"].isin(list(texts)).to_numpy().nonzero()[0]:
        label = corpus.texts["label"].iloc[row]
        item = Item(why, [row], [int(corpus.source_keys[row])], [None], [], label=label, labels=[label])
        answers += item.reviews(reviewer, [to or label], corpus, "tab:step")
    with study._workspace.opened() as store:
        store.log.append(answers)
