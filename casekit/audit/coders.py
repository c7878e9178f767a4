"""How far the people who coded the same texts agree with each other. No judge has a part in it."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.sparse import csr_array, hstack, vstack

from casekit.audit.rates import level_name
from casekit.corpus.corpus import Corpus, Status
from casekit.stats.reliability import alpha_of_sets, disputes
from casekit.stats.sets import one_hot, ones

_MOST_DISPUTES = 100


@dataclass(frozen=True)
class LevelAgreement:
    """Coders' agreement at one level of a codebook."""

    level: int
    """The level, which is 1 at the top."""
    name: str
    """Its name."""
    alpha: float | None
    """Krippendorff's alpha."""


@dataclass(frozen=True)
class Dispute:
    """Two classes on which coders disagree."""

    a: str
    """The class that one chose."""
    b: str
    """The class that another chose."""
    texts: int
    """The texts on which they did."""


@dataclass(frozen=True)
class CoderAgreement:
    """How far coders agree. A catch-all counts as a code, and an invalid code does not."""

    texts: int
    """The texts that several coders have coded."""
    alpha: float | None
    """Krippendorff's alpha over them, with no weights. Several labels a row are compared by Jaccard distance."""
    by_level: list[LevelAgreement]
    """The same at each level."""
    disputes: list[Dispute]
    """The 100 pairs of classes on which they most often disagree."""


def coder_agreement(corpus: Corpus) -> CoderAgreement | None:
    """None unless some text was coded by two coders."""
    if "coder" not in corpus.rows:
        return None
    rubric = corpus.rubric
    catch_alls = np.flatnonzero(corpus.status == Status.CATCH_ALL)
    rows = np.concatenate([np.arange(len(corpus)), catch_alls])
    codings = pd.DataFrame({"item": corpus.items[rows], "coder": corpus.texts["coder"].array[rows]})
    counted = np.flatnonzero(~codings.duplicated())
    item = codings["item"].to_numpy()[counted]
    if not (texts := int((np.bincount(item) > 1).sum())):
        return None
    catch_all, catch_all_names = pd.factorize(corpus.texts["label"].iloc[catch_alls])

    def sets_at(ancestor: np.ndarray) -> csr_array:
        """With a column for each catch-all, after the classes'."""
        width = ancestor.max() + 1
        audited = ones(corpus.recorded @ one_hot(ancestor, width))
        audited = hstack([audited, csr_array((len(corpus), len(catch_all_names)), dtype=np.int32)])
        return vstack([audited, one_hot(width + catch_all, audited.shape[1])], "csr")[counted]

    sets = [*map(sets_at, [*rubric.levels, np.arange(len(rubric.classes))])]
    levels = [
        LevelAgreement(
            number, level_name(number, len(rubric.levels)), alpha_of_sets(own, item, np.ones(item.max() + 1))
        )
        for number, own in enumerate(sets, 1)
    ]
    names = [*rubric.names, *catch_all_names]
    pairs = disputes(sets[-1], item).head(_MOST_DISPUTES)
    parted = [Dispute(names[a], names[b], int(count)) for (a, b), count in pairs.items()]
    return CoderAgreement(texts, levels[-1].alpha, levels if rubric.levels else [], parted)
