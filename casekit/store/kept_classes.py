"""Answers name their classes, so the store keeps which code each name had. A code's earlier titles then find it."""

import json
import re
from dataclasses import replace

import numpy as np

from casekit.corpus.corpus import Corpus
from casekit.corpus.keys import digest, same_corpus
from casekit.store.store import Store
from casekit.tables.names import fold

_PREFIX = "classes/"
_FILLERS = {"and", "the", "for", "with", "not", "nec", "other", "others", "related", "elsewhere", "classified"}
_STEM = 4  # letters, so that a plural or a mended ending is the same word


def keep_classes(corpus: Corpus, store: Store) -> None:
    """Call this before anything that names a class is stored."""
    if classes := [(item.code, item.name, item.short_name) for item in corpus.rubric.classes if item.code]:
        name = _PREFIX + digest(json.dumps(classes))
        earlier = (store.get(name) or {"keys": corpus.source_keys[:0]})["keys"]
        if len(keys := np.union1d(earlier, corpus.source_keys)) > len(earlier):
            store.put(name, {"classes": np.array(json.dumps(classes)), "keys": keys})


def with_former_titles(corpus: Corpus, store: Store) -> Corpus:
    """Each joins `mapping` if it shares a word with a later title of its code, and is otherwise asked about."""
    rubric = corpus.rubric
    today = {item.code: item for item in rubric.classes if item.code and item.code not in rubric.repeated_codes}
    no_classes = set(map(fold, [*corpus.config.exclude, *corpus.config.missing, *corpus.invalid_codes]))
    later_stems: dict[str, set[str]] = {}
    mapping = dict(rubric.mapping)
    retitled = {}
    for kept in filter(None, map(store.get, store.names(_PREFIX)[::-1] if today else [])):
        classes = json.loads(str(kept["classes"])) if same_corpus(corpus.source_keys, kept["keys"]) else []
        names = {name for _, name, _ in classes}
        for code, name, title in classes:
            if rubric.find(on_a_sheet := f"{code} {title}") < 0:
                mapping.setdefault(on_a_sheet, name)
            # If the code's class stood beside this one, the list has been renumbered.
            if code not in today or today[code].name in names:
                continue
            stems = later_stems.setdefault(code, _stems(today[code].short_name))
            if name in mapping or rubric.find(name) >= 0:
                stems |= _stems(title) if rubric.present_name(name) == today[code].name else set()
                continue
            if stems & _stems(title) and fold(name) not in no_classes:
                mapping[name] = today[code].name
                stems |= _stems(title)
            else:
                retitled[name] = today[code].name
    return replace(corpus, rubric=rubric.with_history(mapping, retitled))


def _stems(title: str) -> set[str]:
    return {word[:_STEM] for word in re.findall(r"[^\W\d]{3,}", fold(title)) if word not in _FILLERS}
