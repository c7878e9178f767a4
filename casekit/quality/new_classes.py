"""Among catch-all texts, the groups that have no home in the class list."""

import numpy as np

_NEIGHBOURS = 8  # the nearest texts that `apartness` looks at
_BLOCK = 1000  # texts compared with all others at once, which bounds the memory


def apartness(catch_alls: np.ndarray, filed: np.ndarray) -> np.ndarray:
    """For each catch-all vector, how far its nearest texts are other catch-alls rather than `filed` ones.

    It is 1 if all are, and 0 if no more are than of any text's.
    """
    vectors = np.vstack([catch_alls, filed])
    scores = np.zeros(len(catch_alls))
    neighbours = min(_NEIGHBOURS, len(vectors) - 1)
    base_rate = len(catch_alls) / len(vectors)
    for start in range(0, len(catch_alls), _BLOCK):
        similarity = catch_alls[start : start + _BLOCK] @ vectors.T
        similarity[np.arange(len(similarity)), start + np.arange(len(similarity))] = -np.inf
        nearest = np.argpartition(-similarity, neighbours - 1, axis=1)[:, :neighbours]
        catch_all_share = (nearest < len(catch_alls)).mean(axis=1)
        scores[start : start + _BLOCK] = (catch_all_share - base_rate) / (1 - base_rate)
    return scores


def groups(vectors: np.ndarray, likenesses: np.ndarray, least: int, held: float) -> tuple[list[np.ndarray], float]:
    """Positions of at least so many vectors that hang together, each group's most typical first; and how alike.

    It is average linkage, cut at the first of the falling `likenesses` at which the groups hold a share of `held`.
    """
    from scipy.cluster.hierarchy import fcluster, linkage

    if len(vectors) < least:
        return [], likenesses[0]
    tree = linkage((1 - vectors @ vectors.T)[np.triu_indices(len(vectors), 1)].clip(0), "average")
    for likeness in likenesses:
        cluster = fcluster(tree, 1 - likeness, "distance")
        large = np.flatnonzero(np.bincount(cluster) >= least)
        if np.isin(cluster, large).mean() >= held:
            break
    return [_typical_first(vectors, np.flatnonzero(cluster == k)) for k in large], likeness


def _typical_first(vectors: np.ndarray, members: np.ndarray) -> np.ndarray:
    centroid = vectors[members].mean(axis=0)
    return members[np.argsort(-vectors[members] @ centroid, kind="stable")]


def closeness(
    vectors: np.ndarray, classes: np.ndarray, filed: np.ndarray, labels: np.ndarray, rank: int = 1
) -> np.ndarray:
    """Each vector's similarity to the nearest filed text of its class, or the `rank`th nearest; NaN without one."""
    similarity = np.full(len(vectors), np.nan)
    for k in np.unique(classes):
        members = np.flatnonzero(classes == k)
        filed_in_class = filed[labels == k]
        if len(filed_in_class) >= rank:
            similarity[members] = np.partition(vectors[members] @ filed_in_class.T, -rank, axis=1)[:, -rank]
    return similarity
