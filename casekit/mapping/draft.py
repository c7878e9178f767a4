"""A class for each category, by its name and its texts together. Arrays in, arrays out."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array, vstack
from scipy.special import softmax

from casekit.judges.local.embedding import EmbeddingJudge
from casekit.judges.local.judge import FIT_TEXTS
from casekit.judges.local.matching import MATCHING, phrases


@dataclass(frozen=True)
class DraftParameters:
    """Chosen with the corpora of `benchmarks.product.mapping` in view. Scores are in units of their own spread."""

    # Names.
    penalty: float = 1.0
    own_weight: float = 0.3  # of a name under its likeliest classes, beside a phrase of a description
    temperature: float = 0.5

    # Texts. Their mean spreads less than a name's scores do, since each is also about other things.
    text_weight: float = 2.0
    trust_texts: int = 3  # with this many, they have half that weight

    # A category fits no class if its best score is under this share of a well-fitting category's, the upper quartile.
    # That is with many texts. An odd name alone is less reason to leave it out, so the share falls with the evidence.
    least_fit: float = 0.33

    # A split. A text is clearly of a class if the local judge accepts no other.
    part_share: float = 0.15  # of the texts are clearly of each part
    part_texts: int = 5
    parts_share: float = 0.5  # of the texts are clearly of some part
    largest_part: float = 0.75  # of those, at most


DRAFT = DraftParameters()


@dataclass(frozen=True)
class Draft:
    """For each category, `classes` has one class, several for a split, or none; and `nearest` the best in any case.

    `lead` is how far that is ahead of the next. `accepted` is texts by classes, as the local judge reads them.
    """

    classes: list[list[int]]
    nearest: np.ndarray
    lead: np.ndarray
    accepted: csr_array


def draft(judge: EmbeddingJudge, names: Sequence[str], texts: Sequence[str], category: np.ndarray) -> Draft:
    """`category` has each text's position in `names`. A name that says nothing, such as a bare code, is ""."""
    counts = np.bincount(category, minlength=len(names))
    by_texts, accepted = _read_texts(judge, texts, category, len(names))
    is_named = np.array([*map(bool, names)])
    by_name = np.zeros_like(by_texts)
    if is_named.any():
        by_name[is_named] = name_scores(judge, [*filter(None, names)])

    # A weighted mean, so that categories with and without texts can be compared.
    text_weight = DRAFT.text_weight * counts / (counts + DRAFT.trust_texts)
    total_weight = np.maximum(is_named + text_weight, 1)
    share = (text_weight / total_weight / np.maximum(counts, 1)).astype(np.float32)
    scores = by_name / total_weight[:, None].astype(np.float32) + by_texts * share[:, None]

    second, best = np.partition(scores, -2, axis=1)[:, -2:].T
    nearest = scores.argmax(axis=1)
    evidence = total_weight / (1 + DRAFT.text_weight)
    fits = best > DRAFT.least_fit * evidence * np.quantile(best, 0.75)
    clear = _by_category(category, len(names)) @ accepted.multiply((accepted.sum(axis=1) == 1)[:, None])
    classes = [
        _parts(clear[[i]].toarray()[0], counts[i], nearest[i]) or ([int(nearest[i])] if fits[i] else [])
        for i in range(len(names))
    ]
    return Draft(classes, nearest, best - second, accepted)


def name_scores(judge: EmbeddingJudge, names: Sequence[str]) -> np.ndarray:
    """Names by classes.

    A name is a few words, and one of them that several descriptions share ("street") can decide its nearest phrase.
    So where classes have descriptions, a ridge regression learns from their phrases what tells them apart, and is then
    fitted again with the names under their likeliest classes. From bare titles it learns less than the judge knows.
    """
    matched = _standardised(np.vstack([*judge.scores(names, judge.fit(names))]))
    by_class = [list(dict.fromkeys(phrases(item))) for item in judge.rubric.classes]
    if np.median([*map(len, by_class)]) <= 2:  # the name, and the name with its parent
        return matched
    known = [phrase for own in by_class for phrase in own]
    views = [judge.apply(model, [*known, *names]).values.astype(np.float32) for model in judge.models]
    vectors = _unit(np.hstack([_unit(view - view.mean(axis=0)) for view in views]))
    of_phrases, of_names = vectors[: len(known)], vectors[len(known) :]
    in_class = _by_category(np.repeat(np.arange(len(by_class)), [*map(len, by_class)]), len(by_class))

    gram = of_phrases.T @ of_phrases + DRAFT.penalty * np.eye(vectors.shape[1], dtype=np.float32)
    moments = (in_class @ of_phrases).T - np.outer(of_phrases.sum(axis=0), in_class.mean(axis=1))
    learnt = _standardised(of_names @ np.linalg.solve(gram, moments))

    belief = softmax(_standardised(learnt + matched / 2) / DRAFT.temperature, axis=1)
    weighted = of_names * (DRAFT.own_weight * belief.max(axis=1, keepdims=True))
    gram += weighted.T @ of_names
    moments += weighted.T @ (belief - belief.mean(axis=0))
    return _standardised(of_names @ np.linalg.solve(gram, moments))


def _read_texts(
    judge: EmbeddingJudge, texts: Sequence[str], category: np.ndarray, categories: int
) -> tuple[np.ndarray, csr_array]:
    """The sum of each category's scores, and the classes that each text is accepted for."""
    classes = len(judge.rubric.classes)
    sums = np.zeros((categories, classes), np.float32)
    accepted = [csr_array((0, classes), dtype=np.float32)]
    if len(texts):
        sample = [texts[i] for i in np.random.default_rng(0).permutation(len(texts))[:FIT_TEXTS]]
        start = 0
        for scores in judge.scores(texts, judge.fit(sample)):
            np.add.at(sums, category[start : start + len(scores)], scores - scores.mean(axis=1, keepdims=True))
            is_accepted = scores >= scores.max(axis=1, keepdims=True) - MATCHING.accept_gap
            accepted.append(csr_array(is_accepted, dtype=np.float32))
            start += len(scores)
    return sums, vstack(accepted, format="csr")


def _parts(clear: np.ndarray, texts: int, nearest: int) -> list[int]:
    """The classes among which a category's texts divide, the largest first; or none. `clear` counts them by class."""
    parts = np.flatnonzero(clear >= max(DRAFT.part_texts, DRAFT.part_share * texts))
    held = clear[parts].sum()
    if nearest not in parts or held < DRAFT.parts_share * texts or clear.max() > DRAFT.largest_part * held:
        return []
    return parts[np.argsort(-clear[parts], kind="stable")].tolist()


def _by_category(category: np.ndarray, categories: int) -> csr_array:
    """Categories by items: it sums what it multiplies."""
    entries = np.ones(len(category), np.float32), (category, np.arange(len(category)))
    return csr_array(entries, shape=(categories, len(category)))


def _standardised(scores: np.ndarray) -> np.ndarray:
    centred = (scores - scores.mean(axis=1, keepdims=True)).astype(np.float32)
    return centred / max(float(centred.std()), 1e-6)


def _unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-9)
