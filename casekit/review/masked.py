"""Masking for the page. A call of `mask` takes milliseconds however little it is given, and the page repeats itself."""

from collections.abc import Sequence

import pandas as pd

from casekit.corpus.masking import mask

_MOST_KEPT = 2000  # texts: the lists of a few dozen reviewers
_kept: dict[str, str] = {}


def masked_once(texts: Sequence[str]) -> list[str]:
    known = {text: masked for text in texts if (masked := _kept.get(text)) is not None}
    if new := [text for text in texts if text not in known]:
        known.update(zip(new, mask(pd.Series(new, dtype="str")), strict=True))
        if len(_kept) > _MOST_KEPT:
            _kept.clear()
        _kept.update(known)
    return [known[text] for text in texts]
