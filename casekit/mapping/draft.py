"""A class for each category, by its name and its texts together. Arrays in, arrays out."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array, vstack
from scipy.special import softmax

from casekit.judges.local.embedding import EmbeddingJudge
from casekit.judges.local.judge import FIT_TEXTS
from casekit.judges.local.matching import MATCHING, phrases, unit_length
from casekit.stats.sets import one_hot


@dataclass(frozen=True)
class DraftParameters:
    """Chosen with the corpora of `benchmarks.product.mapping` in view. Scores are in units of their own spread."""

    # Names.
    penalty: float = 1.0
    own_weight: float = 0.3  # of a name under its likeliest classes, beside a phrase of a description
    temperature: float = 0.5

    # Texts, beside the name's 1.
    text_weight: float = 3.0
    topic_share: float = 2 / 3  # of that, for their mean embedding; the rest is for their mean score
    prior_categories: int = 2  # the descriptions count as so many in what is usual in a group
    trust_texts: int = 3  # with this many, they have half that weight

    # A category fits no class if its best score is under this share of a well-fitting category's, the upper quartile.
    # That is with many texts. An odd name alone is less reason to leave it out, so the share falls with the evidence.
    least_fit: float = 0.4

    # A split. Where the model confuses two classes, its texts divide too, but by a narrow lead.
    clear_lead: float = 1.0
    part_share: float = 0.15  # of the texts are clearly of each part
    part_texts: int = 5
    parts_share: float = 0.4  # of the texts are clearly of some part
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


def draft(
    judge: EmbeddingJudge, names: Sequence[str], groups: np.ndarray, texts: Sequence[str], category: np.ndarray
) -> Draft:
    """`groups` has a number for each of `names`, and `category` each text's position among them.

    A name that says nothing, such as a bare code, is "".
    """
    counts = np.bincount(category, minlength=len(names))
    by_texts, accepted, clear_class = _read_texts(judge, texts, category, len(names))
    by_texts /= np.maximum(counts, 1)[:, None]
    if len(texts):
        by_texts += DRAFT.topic_share * (_topic_scores(judge, texts, category, groups) - by_texts)
    is_named = np.array([*map(bool, names)])
    by_name = np.zeros_like(by_texts)
    if is_named.any():
        by_name[is_named] = name_scores(judge, [*filter(None, names)])

    # A weighted mean, so that categories with and without texts can be compared.
    text_weight = (DRAFT.text_weight * counts / (counts + DRAFT.trust_texts)).astype(np.float32)
    total_weight = np.maximum(is_named + text_weight, 1)
    scores = (by_name + by_texts * text_weight[:, None]) / total_weight[:, None]

    second, best = np.partition(scores, -2, axis=1)[:, -2:].T
    nearest = scores.argmax(axis=1)
    evidence = total_weight / (1 + DRAFT.text_weight)
    fits = best > DRAFT.least_fit * evidence * np.quantile(best, 0.75)
    classes = [[int(k)] if is_fit else [] for k, is_fit in zip(nearest, fits, strict=True)]
    for i in np.flatnonzero(counts >= 2 * DRAFT.part_texts):
        classes[i] = _parts(clear_class[category == i], nearest[i]) or classes[i]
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
    vectors = unit_length(np.hstack([unit_length(view - view.mean(axis=0)) for view in views]))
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
) -> tuple[np.ndarray, csr_array, np.ndarray]:
    """The sum of each category's scores; and each text's accepted classes, and its clear class or -1."""
    classes = len(judge.rubric.classes)
    sums = np.zeros((categories, classes), np.float32)
    accepted = [csr_array((0, classes), dtype=np.float32)]
    clear_class = np.full(len(texts), -1)
    if len(texts):
        sample = [texts[i] for i in np.random.default_rng(0).permutation(len(texts))[:FIT_TEXTS]]
        start = 0
        for scores in judge.scores(texts, judge.fit(sample)):
            rows = slice(start, start + len(scores))
            second, best = np.partition(scores, -2, axis=1)[:, -2:].T
            np.add.at(sums, category[rows], scores - scores.mean(axis=1, keepdims=True))
            accepted.append(csr_array(scores >= best[:, None] - MATCHING.accept_gap, dtype=np.float32))
            clear_class[rows] = np.where(best - second > DRAFT.clear_lead, scores.argmax(axis=1), -1)
            start = rows.stop
    return sums, vstack(accepted, format="csr"), clear_class


def _topic_scores(judge: EmbeddingJudge, texts: Sequence[str], category: np.ndarray, groups: np.ndarray) -> np.ndarray:
    """Categories by classes: the best phrase's match with the texts' mean embedding, less what is usual in the group.

    What a group's texts share is its language and its manner. Across languages, that hides the topic of any one text.
    """
    by_class = [phrases(item) for item in judge.rubric.classes]
    known = _embedded(judge, [phrase for own in by_class for phrase in own])
    counts = np.bincount(category, minlength=len(groups))
    means = _by_category(category, len(groups)) @ _embedded(judge, texts) / np.maximum(counts, 1)[:, None]
    has_texts = counts > 0
    in_group = _by_category(groups[has_texts], groups.max() + 1)
    usual = in_group @ means[has_texts] + DRAFT.prior_categories * known.mean(axis=0)
    usual = (usual / (in_group.sum(axis=1) + DRAFT.prior_categories)[:, None])[groups].astype(np.float32)

    match = unit_length(means - usual)[has_texts].astype(np.float32) @ unit_length(known - known.mean(axis=0)).T
    starts = np.cumsum([0, *map(len, by_class[:-1])])
    scores = np.zeros((len(groups), len(by_class)), np.float32)
    scores[has_texts] = _standardised(np.maximum.reduceat(match, starts, axis=1))
    return scores


def _embedded(judge: EmbeddingJudge, texts: Sequence[str]) -> np.ndarray:
    return np.hstack([judge.apply(model, texts).values for model in judge.models], dtype=np.float32)


def _parts(clear_class: np.ndarray, nearest: int) -> list[int]:
    """The classes among which a category's texts divide, the largest first; or none. An unclear text has -1."""
    clear = np.bincount(clear_class[clear_class >= 0], minlength=1)
    parts = np.flatnonzero(clear >= max(DRAFT.part_texts, DRAFT.part_share * len(clear_class)))
    held = clear[parts].sum()
    if nearest not in parts or held < DRAFT.parts_share * len(clear_class) or clear.max() > DRAFT.largest_part * held:
        return []
    return parts[np.argsort(-clear[parts], kind="stable")].tolist()


def _by_category(category: np.ndarray, categories: int) -> csr_array:
    """Categories by items: it sums what it multiplies."""
    return csr_array(one_hot(category, categories).T, dtype=np.float32)


def _standardised(scores: np.ndarray) -> np.ndarray:
    centred = (scores - scores.mean(axis=1, keepdims=True)).astype(np.float32)
    return centred / max(float(centred.std()), 1e-6)
