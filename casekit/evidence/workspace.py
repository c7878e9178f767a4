"""A corpus with its store. Every command starts here."""

import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa

from casekit.corpus.cleaning.stripping import cleaned
from casekit.corpus.config import Strip
from casekit.corpus.corpus import Corpus
from casekit.corpus.load import load_corpus
from casekit.corpus.yamlfile import read_yaml
from casekit.errors import InputError
from casekit.evidence.bundled import open_bundle
from casekit.evidence.evidence import Evidence
from casekit.evidence.loading import read_answers, read_evidence
from casekit.files import check_output
from casekit.sampling.splits import frozen_split
from casekit.store.filled import unmarked_fills
from casekit.store.kept_classes import keep_classes, with_former_titles
from casekit.store.kept_strip import found_strip, keep_strip
from casekit.store.store import Store
from casekit.store.upgrade.adoption import adopt_older_formats, with_stored_spellings
from casekit.tables.table import data_files
from casekit.tables.writing import TABLES

File = Path | str


class _Cleaned(NamedTuple):
    corpus: Corpus
    found: Strip


class Workspace:
    """`settings` are the keys of corpus.yaml, which is `file` if there is one. A `frame` stands in for its data."""

    def __init__(
        self, settings: Mapping[str, Any], folder: Path, file: Path | None = None, frame: pd.DataFrame | None = None
    ) -> None:
        self.settings = settings
        self.folder = folder
        self.file = file
        self._frame = None if frame is None else frame.copy(deep=False)  # so that the caller's edits move no row
        as_read = load_corpus(settings, folder, file, self._frame)
        pa.default_memory_pool().release_unused()  # the source's table, which is as large as the corpus
        self.store = Store(folder / ".casekit", as_read.inputs)
        if as_read.config.bundle:
            as_read, self.store = open_bundle(as_read, folder)
        self._as_read = replace(as_read, cache=self.store.cache)
        self.stamps_when_read = self.file_stamps()
        self._last: tuple[Any, Evidence] | None = None

    @cached_property
    def _cleaned(self) -> _Cleaned:
        with closing(self.store):
            found = found_strip(self._as_read, self.store)
            corpus = self._as_read
            if fills := unmarked_fills(corpus, self.store.corrections()):
                corpus = load_corpus(self.settings, self.folder, self.file, self._frame, fills)
            corpus = with_former_titles(replace(corpus, cache=self.store.cache), self.store)
            return _Cleaned(cleaned(with_stored_spellings(corpus, self.store), found), found)

    @property
    def unsplit(self) -> Corpus:
        """For what must store nothing: a test split is frozen when it is first looked at."""
        return self._cleaned.corpus

    @cached_property
    def corpus(self) -> Corpus:
        corpus = self.unsplit
        if not corpus.config.split or "split" in corpus.rows:
            return corpus
        with self.opened() as store:
            test = np.flatnonzero(frozen_split(corpus, store, corpus.config.split))
        split = np.where(corpus.texts.index.isin(test), "test", "train")
        return replace(corpus, texts=corpus.texts.assign(split=split))

    @contextmanager
    def opened(self, to_write: bool = False) -> Iterator[Store]:
        corpus = self.unsplit
        with closing(self.store):
            adopt_older_formats(corpus, self.store, lambda: read_answers(corpus, self.store))
            if to_write:
                self.keep_context(self.store)
            yield self.store

    def keep_context(self, store: Store) -> None:
        """Store how the texts were cleaned and the classes named, before an answer depends on that."""
        keep_strip(self._as_read, self._cleaned.found, store)
        keep_classes(self._as_read, store)

    def evidence(self, judges: Sequence[str] = ()) -> Evidence:
        """Read once, and again only when the store or a plug-in's file has changed."""
        corpus = self.corpus
        code = [path.stat().st_mtime_ns for judge in corpus.config.judges for path in judge.files() if path.exists()]
        state = tuple(judges), self.store.stamp(), code
        if self._last is None or self._last[0] != state:
            with self.opened() as store:
                self._last = state, read_evidence(corpus, store, judges)
        return self._last[1]

    def reread(self) -> "Workspace":
        settings = read_yaml(self.file) if self.file else self.settings
        return Workspace(settings, self.folder, self.file, self._frame)

    def up_to_date(self) -> "Workspace":
        """Itself, unless one of its files has changed."""
        has_changed = self.file_stamps() != self.stamps_when_read or self._as_read.origin.changed_files()
        return self.reread() if has_changed else self

    def file_stamps(self) -> dict[Path, tuple[int, int]]:
        """Each input's time and size, those that have come to match a pattern included."""
        paths = [*self._as_read.inputs, *data_files(self._as_read.config.data_names, self.folder)]
        return {path: (path.stat().st_mtime_ns, path.stat().st_size) for path in paths if os.path.isfile(path)}

    def output(self, name: File | None, suffixes: Sequence[str] = TABLES) -> Path | None:
        """The path of a file to write, checked before any work is done."""
        if not name:
            return None
        check_output(path := Path(name), self.corpus.inputs)
        if path.suffix.lower() not in suffixes:
            raise InputError(f"{path}: the name must end in one of {', '.join(suffixes)}.")
        return path
