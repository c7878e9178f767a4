"""Helpers for sets held as sparse rows-by-classes matrices."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd
import pyarrow as pa
from scipy.sparse import csr_array


def row_of_entry(sets: csr_array) -> np.ndarray:
    return np.repeat(np.arange(sets.shape[0]), np.diff(sets.indptr))


def sizes(sets: csr_array) -> np.ndarray:
    return np.diff(sets.indptr)


def at(sets: csr_array, classes: np.ndarray) -> np.ndarray:
    """Each row's entry for its own class; 0 for a class that the matrix does not have."""
    if not len(classes):  # scipy would give a sparse array
        return np.zeros(0)
    in_range = (classes >= 0) & (classes < sets.shape[1])
    return sets[np.arange(len(classes)), classes * in_range] * in_range.astype(float)


def select(sets: csr_array, keep: np.ndarray) -> csr_array:
    """The stored entries for which `keep` is true."""
    kept = csr_array((sets.data * keep, sets.indices.copy(), sets.indptr.copy()), shape=sets.shape)
    kept.eliminate_zeros()
    return kept


def without(sets: csr_array, others: csr_array) -> csr_array:
    """Each row's entries for the classes that `others` lacks."""
    rest = csr_array(sets - sets.multiply(others > 0))
    rest.eliminate_zeros()
    return rest


def only_rows(sets: csr_array, rows: np.ndarray) -> csr_array:
    """The same matrix with every other row emptied."""
    return select(sets, rows[row_of_entry(sets)])


def ones(sets: csr_array) -> csr_array:
    return (sets > 0).astype(np.int32)


def from_marks(marked: np.ndarray) -> csr_array:
    """Ones where a dense matrix is true. For few marks, this is several times as fast as scipy's conversion."""
    cells = np.divmod(np.flatnonzero(marked), marked.shape[1])
    return csr_array((np.ones(len(cells[0]), dtype=np.int32), np.array(cells, dtype=np.int32)), shape=marked.shape)


def one_hot(classes: np.ndarray, width: int) -> csr_array:
    rows = len(classes)
    return csr_array((np.ones(rows, dtype=np.int32), classes, np.arange(rows + 1)), shape=(rows, width))


def co_occurrence(sets: csr_array, weight: np.ndarray) -> csr_array:
    """Classes by classes: the weight of the rows that hold both. The diagonal is 0."""
    both = csr_array(sets.T @ sets.multiply(weight[:, None])).astype(float)
    return select(both, both.indices != row_of_entry(both)).sorted_indices()


def heaviest_pairs(both: csr_array) -> list[tuple[int, int, float]]:
    """The pairs of a symmetric matrix with their weights, heaviest first."""
    first = row_of_entry(both)
    upper = np.flatnonzero(both.indices > first)
    order = upper[np.argsort(-both.data[upper], kind="stable")]
    return list(zip(first[order].tolist(), both.indices[order].tolist(), both.data[order].tolist(), strict=True))


def jaccard(a: csr_array, b: csr_array) -> np.ndarray:
    """Shared classes over classes in either, by row. Two empty sets agree."""
    shared = sizes(csr_array(a.multiply(b)))
    either = sizes(a) + sizes(b) - shared
    return np.where(either > 0, shared / np.maximum(either, 1), 1.0)


def distinct(sets: csr_array) -> tuple[csr_array, np.ndarray]:
    """The distinct sets, and which of them each row holds."""
    class_hashes = np.random.default_rng(0).integers(2**62, size=sets.shape[1])
    set_hashes = ones(sets).astype(np.int64) @ class_hashes
    _, first, of_row = np.unique(set_hashes, return_index=True, return_inverse=True)
    return ones(sets[first]).sorted_indices(), of_row


def sparse_to_arrays(sets: csr_array) -> dict[str, np.ndarray]:
    """For the cache, which holds plain arrays."""
    return {name: np.asarray(getattr(sets, name)) for name in ("data", "indices", "indptr", "shape")}


def sparse_from_arrays(arrays: Mapping[str, np.ndarray]) -> csr_array:
    return csr_array((arrays["data"], arrays["indices"], arrays["indptr"]), tuple(arrays["shape"]))


def class_lists(
    sets: csr_array, names: Sequence[str], unknown: np.ndarray | None = None
) -> pd.arrays.ArrowExtensionArray:
    """Each row's class names, as a column of lists; missing where `unknown`."""
    sets = sets.sorted_indices()
    mask = None if unknown is None else pa.array(unknown)
    return pd.arrays.ArrowExtensionArray(
        pa.ListArray.from_arrays(sets.indptr, pa.array(names).take(sets.indices), mask=mask)
    )
