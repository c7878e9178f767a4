"""A corpus: one table of texts, and one of the labels that they were filed under."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from enum import IntEnum
from functools import cached_property, partial
from hashlib import sha256
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from casekit.corpus.config import Config, Strip
from casekit.corpus.derived import Cache, hash_of
from casekit.corpus.indices import ByLabel, ByRow, ByText
from casekit.corpus.keys import keys_of, scramble
from casekit.corpus.masked_inputs import MaskedInputs
from casekit.corpus.masking import mask
from casekit.corpus.near_copies import near_copy_groups
from casekit.corpus.own_model import OwnModel
from casekit.corpus.rubric import MANY_CLASSES, Rubric
from casekit.files import content_hash
from casekit.stats.sets import at
from casekit.tables.layout import Layout
from casekit.tables.names import fold

_USUAL_SHORTLIST = 20

Column = tuple[ByLabel, list[str]]  # as `Corpus.facet` gives one


class Status(IntEnum):
    AUDITED = 0
    CATCH_ALL = 1
    INVALID_CODE = 2  # a label that the codebook lacks
    NO_LABEL = 3
    SPLIT = 4  # its category goes to several classes, and its label is blank


class Origin(NamedTuple):
    """The whole table that a corpus came from: `files`, or else a `frame`. `sizes` has the rows of each.

    `copies` has, by the position of a row that counts, the others that repeat its id, text and label.
    `hashes` has each file's `content_hash` from before it was read. `absent` has the label's column if there is none.
    `fills` has, by position, what was in the cells that a model has filled and that the source does not mark.
    """

    files: Sequence[tuple[Path, Layout]]
    frame: pd.DataFrame | None
    sizes: Sequence[int]
    copies: Mapping[int, Sequence[int]] = {}
    hashes: Mapping[Path, str] = {}
    absent: Sequence[str] = ()
    fills: Mapping[int, str] = {}

    def changed_files(self) -> list[Path]:
        return [path for path, as_read in self.hashes.items() if content_hash(path) != as_read]


@dataclass(frozen=True)
class Labels:
    """An entry for each recorded label of each audited row, in the rows' order. Verdicts and rates are about these.

    `row` is the row that has the label, `code` its class's position in the rubric, and `written` its spelling in
    the source. Where a row has several mapped categories, `natives` has each label's `native`, `rule` and `category`.
    """

    row: ByLabel
    code: ByLabel
    written: pd.Categorical
    natives: pd.DataFrame | None = None

    def __len__(self) -> int:
        return len(self.row)

    @cached_property
    def first(self) -> ByRow:
        """For each row, the position of its first label."""
        return np.flatnonzero(np.diff(self.row, prepend=-1))

    @property
    def several_a_row(self) -> bool:
        return len(self.first) < len(self)

    @property
    def rows(self) -> np.ndarray | slice:
        """`row`, as an index that copies nothing where each row has one label."""
        return self.row if self.several_a_row else slice(len(self))

    def spread(self, by_row: Any) -> Any:
        """For each label, its row's entry in an array, a matrix or a table."""
        if isinstance(by_row, pd.Series | pd.DataFrame):
            return by_row.iloc[self.rows].reset_index(drop=True)
        return by_row[self.rows]

    def rows_with(self, marked: ByLabel) -> ByRow:
        """Marks the rows of which any label is `marked`."""
        return np.bincount(self.row, marked) > 0

    def count_rows(self, marked: ByLabel) -> int:
        return int(self.rows_with(marked).sum())

    def of_row(self, row: int) -> slice:
        return slice(self.first[row], np.searchsorted(self.row, row, "right"))


def class_sets(sets: Sequence[Sequence[int]], classes: int) -> csr_array:
    """Sets by classes: a 1 for each member."""
    ends = np.cumsum([0, *map(len, sets)])
    members = np.array([k for own in sets for k in sorted(own)], dtype=np.int32)
    return csr_array((np.ones(len(members), np.int32), members, ends), (len(sets), classes))


def no_categories() -> pd.DataFrame:
    return pd.DataFrame(columns=["group", "category", "rows", "classes", "rule", "matched"])


@dataclass(frozen=True)
class Corpus:
    """What a judge is given. `rows` has the texts to judge, and `rubric` the classes.

    `texts` has an entry for each text of the source: id, text and label, and group, native, rule, split, time, file,
    weight and coder where they are known. The audited rows come first, and then those `needing_a_class`, so that a
    row has the same number in both tables. Its `label` is for display, with `|` between several; compute with
    `labels`. Its `gist`, if it has one, is what is left without templates and quoted mail. That is a guess, so it only
    ever ranks rows. A row that `fix --accept suggested` has filled still needs a class: its `label` is the one that it
    had before, and `filled` has the model's.

    With `rules` or a mapping file, `categories` has a line for each `group` ("" without that column) and native
    `category` of the source. It has its `rows`, also those without a text; its `classes`, a tuple of none, one or a
    split's positions; the `rule` that fired, or "" for a line of the file; and whether either has `matched` it.
    `mapped` has the classes that they and corrections give, by place in the source, also to rows that are left out.
    `open_splits` counts the rows of several categories in which a split stands beside the one that they go by.
    """

    config: Config
    rubric: Rubric
    texts: pd.DataFrame
    labels: Labels
    source_texts: pd.Series  # before masking and cleaning
    parts: pd.DataFrame  # each text's columns as prose, before anything is stripped or masked
    position: ByText  # each text's place in the source, from 0
    table: pd.DataFrame  # the audited rows with the source's other columns, such as recorded sets and predictions
    index: pd.Index  # the audited rows' index in the user's DataFrame, or else their place in the source
    dropped: dict[str, int]
    unmatched: list[str]
    invalid_codes: dict[str, int]  # the rows with each label that the codebook lacks
    inputs: list[Path]
    dataset_id: str  # the name under which its draws are stored
    origin: Origin
    beside: pd.DataFrame = field(default_factory=pd.DataFrame)  # `columns.show`, by place in the source
    categories: pd.DataFrame = field(default_factory=no_categories)
    mapped: pd.Series = field(default_factory=lambda: pd.Series(dtype=int))
    open_splits: int = 0
    own_model: OwnModel = OwnModel()
    strip: Strip = Strip()  # what has been taken out of `texts`
    gist_strip: Strip = Strip()  # what has been taken out of `gists`
    cache: Cache = Cache()
    _facets: dict[str, Column] = field(default_factory=dict, init=False, repr=False)
    _masked_inputs: dict[int, MaskedInputs] = field(default_factory=dict, init=False, repr=False)

    def __len__(self) -> int:
        """The number of audited rows."""
        return len(self.table)

    @cached_property
    def rows(self) -> pd.DataFrame:
        return self.texts.iloc[: len(self)]

    @property
    def shortlist(self) -> int | None:
        """How many classes a hosted judge is shown with a text; None for all."""
        classes = len(self.rubric.classes)
        size = self.config.shortlist
        if size is True:
            size = _USUAL_SHORTLIST if classes > MANY_CLASSES else 0
        return size if 0 < size < classes else None

    @cached_property
    def status(self) -> ByText:
        """A Status for each of `texts`."""
        labels = self.texts["label"].iloc[len(self) :]
        splits = np.flatnonzero(self.categories["classes"].map(len) > 1)
        is_blank = (labels == "").to_numpy()
        kinds = [is_blank & np.isin(self.category_of[len(self) :], splits), is_blank, labels.isin(self.invalid_codes)]
        others = np.select(kinds, [Status.SPLIT, Status.NO_LABEL, Status.INVALID_CODE], Status.CATCH_ALL)
        return np.concatenate([np.full(len(self), Status.AUDITED), others]).astype(np.int8)

    @property
    def needing_a_class(self) -> np.ndarray:
        """The rows with no label, a catch-all, an invalid code or a split. They are not audited."""
        return np.arange(len(self), len(self.texts))

    @property
    def category_of(self) -> ByText:
        """Each text's line in `categories`, or -1. Of a row's several categories, it is the first that is audited."""
        return self.texts["category"].to_numpy() if "category" in self.texts else np.full(len(self.texts), -1)

    @cached_property
    def candidates(self) -> csr_array:
        """Texts by classes: a 1 for each class of a row's split. Other rows have none."""
        by_category = class_sets([*self.categories["classes"], ()], len(self.rubric.classes))
        return by_category[np.where(self.status == Status.SPLIT, self.category_of, len(self.categories))]

    @property
    def filled_by_model(self) -> ByText:
        """The class that a model has put in each row's cell, or -1. One that its split has lost since is none."""
        if "filled" not in self.texts:
            return np.full(len(self.texts), -1)
        filled = self.rubric.codes(self.texts["filled"])
        is_a_candidate = at(self.candidates, filled) > 0
        return np.where((self.status == Status.SPLIT) & ~is_a_candidate, -1, filled)

    @property
    def filed_by_people(self) -> ByText:
        """Marks the rows whose cell, as the source says, is a person's correction."""
        return self.texts["by_people"].to_numpy() if "by_people" in self.texts else np.zeros(len(self.texts), bool)

    @cached_property
    def unsorted(self) -> "Corpus":
        """For a judge: the rows that need a class, as the `rows` of a corpus with no labels."""
        rest = slice(len(self), None)
        none = np.zeros(0, dtype=int)
        return replace(
            self,
            texts=self.texts.iloc[rest].reset_index(drop=True),
            labels=Labels(none, none, self.labels.written[:0]),
            source_texts=self.source_texts.iloc[rest].reset_index(drop=True),
            parts=self.parts.iloc[rest].reset_index(drop=True),
            position=self.position[rest],
            table=pd.DataFrame(index=range(len(self.needing_a_class))),
            index=pd.Index(self.position[rest]),
            own_model=OwnModel(),
        )

    @property
    def excluded_classes(self) -> list[int]:
        """The classes that are under `exclude` too. None of them is ever suggested."""
        return sorted(set(map(self.rubric.find, self.config.exclude)) - {-1})

    @cached_property
    def catch_all_names(self) -> list[str]:
        """The labels under `exclude` that are no class, as the source spells them."""
        spelt = {fold(name): name for name in self.texts["label"].iloc[self.needing_a_class].value_counts().index[::-1]}
        return [spelt.get(fold(name), name) for name in self.config.exclude if self.rubric.find(name) < 0]

    @property
    def destinations(self) -> list[str]:
        """What a row can be filed under: the classes, and then the catch-alls."""
        return self.rubric.names + self.catch_all_names

    @cached_property
    def label_table(self) -> pd.DataFrame:
        """An entry for each label, with its row's columns."""
        table = self.labels.spread(self.rows)
        if self.labels.several_a_row:
            table["label"] = pd.array(self.rubric.names, dtype="str").take(self.labels.code)
        if self.labels.natives is not None:
            table = table.assign(**self.labels.natives)
        if self.rubric.has_levels:
            parents = pd.array(self.rubric.parent_names, dtype="str")
            table["parent"] = parents.take(self.labels.code)
        return table

    @cached_property
    def weights(self) -> ByLabel:
        """For each label, what its row stands for."""
        if "weight" not in self.rows:
            return np.ones(len(self.labels))
        return self.labels.spread(self.rows["weight"].to_numpy())

    @cached_property
    def items(self) -> ByText:
        """For each of `texts`, a number that the codings of one text share."""
        if "coder" not in self.texts:
            return np.arange(len(self.texts))
        columns = self.config.columns
        return pd.factorize(self.texts["id"] if columns.id or columns.codings else self.source_keys)[0]

    @cached_property
    def recorded(self) -> csr_array:
        """Rows by classes: a 1 for each recorded label."""
        entries = np.ones(len(self.labels), dtype=np.int32), (self.labels.row, self.labels.code)
        return csr_array(entries, shape=(len(self), len(self.rubric.classes)))

    @cached_property
    def near_copies(self) -> ByRow:
        """For each audited row, the first row of its group of copies and near-copies."""
        texts = self.gists.iloc[: len(self)]
        keys = self.gist_keys[: len(self)]
        find = partial(near_copy_groups, texts, keys)
        return self.cache.array("near-copies", keys, find)

    def without_rows(self, gone: ByRow, reason: str) -> "Corpus":
        """`gone` marks audited rows, which are then counted among the `dropped`."""
        stays = np.append(~gone, np.ones(len(self.needing_a_class), dtype=bool))
        of_label = ~gone[self.labels.row]
        new_row = np.cumsum(~gone) - 1
        natives = self.labels.natives
        return replace(
            self,
            texts=self.texts[stays].reset_index(drop=True),
            labels=Labels(
                new_row[self.labels.row[of_label]],
                self.labels.code[of_label],
                self.labels.written[of_label],
                None if natives is None else natives[of_label].reset_index(drop=True),
            ),
            source_texts=self.source_texts[stays].reset_index(drop=True),
            parts=self.parts[stays].reset_index(drop=True),
            position=self.position[stays],
            table=self.table[~gone].reset_index(drop=True),
            index=self.index[~gone],
            dropped=self.dropped | {reason: int(gone.sum())},
            own_model=OwnModel(*(None if part is None else part[stays] for part in self.own_model)),
        )

    def facet(self, column: str) -> Column:
        """For each label, a code for its value in that column; and the values. Without the column, all are "all"."""
        if column == "label":
            return self.labels.code, self.rubric.names
        if column not in self.rows:
            return np.zeros(len(self.labels), dtype=np.int64), ["all"]
        if column not in self._facets:
            codes, names = pd.factorize(self.rows[column], sort=True)
            self._facets[column] = self.labels.spread(codes), list(names)
        return self._facets[column]

    def masked_inputs(self, max_chars: int) -> MaskedInputs:
        if max_chars not in self._masked_inputs:
            self._masked_inputs[max_chars] = MaskedInputs.of(
                self.rows["text"], max_chars, self._masked, self.source_keys[: len(self)]
            )
        return self._masked_inputs[max_chars]

    def _masked(self, texts: pd.Series) -> pd.Series:
        """Most texts have nothing to mask, and the cache remembers which."""
        private = self.cache.array("private texts", texts, lambda: (mask(texts) != texts).to_numpy())
        return texts.mask(private, mask(texts[private])) if private.any() else texts

    def some_texts(self, rows: Sequence[int] | np.ndarray) -> pd.DataFrame:
        """A few of `texts`. They are sliced out, since Arrow copies a whole column to take any of its cells."""
        return pd.concat([self.texts.iloc[:0], *(self.texts.iloc[row : row + 1] for row in rows)])

    def to_quote(self, rows: np.ndarray, room: int) -> pd.Series:
        """Their texts or, past `room` characters, their gists: otherwise every quote could be the same template."""
        table = self.some_texts(rows)
        return table["text"].mask(table["text"].str.len() > room, table.get("gist", table["text"]))

    @cached_property
    def text_keys(self) -> ByText:
        """A key for each of `texts`, as judges read it."""
        return self._keys(self.texts["text"])

    @property
    def gists(self) -> pd.Series:
        """Each of `texts` as the local judge and the ranking read it."""
        return self.texts["gist" if "gist" in self.texts else "text"]

    @cached_property
    def gist_keys(self) -> ByText:
        return self._keys(self.gists) if "gist" in self.texts else self.text_keys

    @cached_property
    def source_keys(self) -> ByText:
        """A key for each of `texts`, as the source has it. Answers and draws follow these, whatever `mask` is."""
        return self.text_keys if self.source_texts.equals(self.texts["text"]) else self._keys(self.source_texts)

    @cached_property
    def label_keys(self) -> ByLabel:
        """A key for each label that survives reordering: its text, and which copy of it."""
        inputs = self.source_keys, self.labels.row, self.labels.code, self.facet("group")[0]
        return self.cache.array("label keys", inputs, lambda: self.label_keys_from(self.source_keys))

    def label_keys_from(self, text_keys: ByText) -> ByLabel:
        text_keys = self.labels.spread(text_keys)
        order = np.lexsort((self.labels.code, self.facet("group")[0], text_keys))
        ordered = pd.Series(text_keys[order])
        copy = np.empty(len(order), dtype=np.int64)
        copy[order] = ordered.groupby(ordered).cumcount()
        return scramble(text_keys, copy)

    def prediction_keys(self, label_keys: ByLabel) -> ByLabel:
        """A row that moves to another group loses its prediction: that group's rows may have trained the model."""
        codes, names = self.facet("group")
        return scramble(label_keys, keys_of(names)[codes])

    @cached_property
    def content(self) -> str:
        """A hash of its rows, classes and settings, for the `cache`."""
        settings = self.config.model_dump_json(include={"columns", "exclude", "format", "dayfirst"})
        labels = self.labels.row, self.labels.code, self.labels.written.codes, self.labels.written.categories.tolist()
        rows = self.texts, self.parts, self.source_keys, len(self), self.categories["classes"].tolist()
        return hash_of((rows, labels, self.rubric, self.rubric.levels, settings, self.strip, self.own_model))

    @cached_property
    def fingerprint(self) -> str:
        """A hash of the texts, labels and groups, whatever their order."""
        filed = scramble(self.labels.spread(self.text_keys), keys_of(self.rubric.names)[self.labels.code])
        group, groups = self.facet("group")
        return sha256(np.sort(scramble(filed, keys_of(groups)[group])).tobytes()).hexdigest()[:16]

    def _keys(self, texts: pd.Series) -> np.ndarray:
        return self.cache.array("text keys", texts, lambda: _hashed(texts))


def _hashed(texts: pd.Series) -> np.ndarray:
    step = 2000  # Python's copy of every text at once could be gigabytes
    starts = range(0, max(1, len(texts)), step)
    return np.concatenate([keys_of(texts[start : start + step].tolist()) for start in starts])
