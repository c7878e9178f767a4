"""What is worked out from a corpus can be kept, under a hash of all that it was worked out from."""

from collections.abc import Callable, Iterator, Mapping
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from pydantic import BaseModel
from scipy.sparse import csr_array
from xxhash import xxh3_128


class Cache:
    """This one keeps nothing. store/cache.py has the one that does."""

    def arrays(self, name: str, inputs: Any, compute: Callable[[], Mapping[str, Any]]) -> Mapping[str, np.ndarray]:
        """What `compute` gives. `inputs` must hold everything that it depends on."""
        return compute()

    def array(self, name: str, inputs: Any, compute: Callable[[], np.ndarray]) -> np.ndarray:
        return self.arrays(name, inputs, lambda: {"values": compute()})["values"]

    def text(self, name: str, inputs: Any, compute: Callable[[], str]) -> str:
        return self.array(name, inputs, lambda: np.frombuffer(compute().encode(), np.uint8)).tobytes().decode()


def hash_of(content: Any) -> str:
    """Different content never shares a hash. Equal content that lies otherwise in memory may have two."""
    hasher = xxh3_128()
    for piece in _pieces(content):
        hasher.update(len(piece).to_bytes(8))
        hasher.update(piece)
    return hasher.hexdigest()


def _pieces(content: Any) -> Iterator[Any]:
    yield type(content).__name__.encode()
    if isinstance(content, pd.DataFrame):
        yield from _pieces([(name, column) for name, column in content.items()])
    elif isinstance(content, pd.Series):
        for chunk in pa.table({"values": pa.array(content)})["values"].chunks:
            yield f"{chunk.type} {chunk.offset} {len(chunk)}".encode()
            yield from filter(None, chunk.buffers())
    elif isinstance(content, np.ndarray):
        yield f"{content.dtype} {content.shape}".encode()
        yield np.ascontiguousarray(content).reshape(-1).view(np.uint8)
    elif isinstance(content, csr_array):
        yield from _pieces((content.shape, content.indptr, content.indices, content.data))
    elif isinstance(content, BaseModel):
        yield content.model_dump_json().encode()
    elif isinstance(content, list | tuple):
        yield len(content).to_bytes(8)
        for part in content:
            yield from _pieces(part)
    elif content is None or isinstance(content, str | int | float):
        yield ascii(content).encode()
    else:
        raise TypeError(f"cannot hash a {type(content).__name__}")
