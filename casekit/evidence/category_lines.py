"""The lines of a corpus's mapping, and what the local judge makes of each before any answer."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from casekit.corpus.corpus import Corpus
from casekit.corpus.indices import ByText
from casekit.corpus.keys import uniform
from casekit.quality.category_model import CATEGORIES, Mappings, read_mappings
from casekit.stats.answers import Answers
from casekit.stats.intervals import ratio

_MOST_TEXTS = 500  # read for one line, which gives its share to within a few points


class Line(NamedTuple):
    """`classes` has none, one, or those of a split. `rule` is "" unless a rule gave them."""

    group: str
    category: str
    rows: int
    classes: tuple[int, ...]
    rule: str


class Readings(NamedTuple):
    """By mapping, the `log_odds` that it is wrong and its `rival` class.

    By line, the share of texts that `agree` with its classes or, if it has none, with that rival.
    """

    log_odds: np.ndarray
    rival: np.ndarray
    agree: np.ndarray


@dataclass(frozen=True, eq=False)
class CategoryLines:
    """Lines of several groups with the same name and classes are one `mapping`, and stand or fall together.

    `read` gives the `proxy`'s reading of texts from outside the corpus, if it can.
    """

    corpus: Corpus
    proxy: Answers | None
    read: Callable[[Sequence[str]], Answers | None]

    @cached_property
    def table(self) -> tuple[list[Line], ByText]:
        """The lines, and each text's own or -1."""
        corpus = self.corpus
        if len(corpus.categories):
            lines = corpus.categories[list(Line._fields)].itertuples(index=False)
            return [Line(*line) for line in lines], corpus.category_of
        if "native" in corpus.texts:
            return _as_filed(corpus)
        return [], np.full(len(corpus.texts), -1)

    @property
    def lines(self) -> list[Line]:
        return self.table[0]

    @property
    def of_text(self) -> ByText:
        return self.table[1]

    @cached_property
    def mapping(self) -> np.ndarray:
        """For each line, a number from 0."""
        numbers: dict[object, int] = {}
        return np.array([numbers.setdefault((line.category, line.classes), len(numbers)) for line in self.lines], int)

    @cached_property
    def first_lines(self) -> list[Line]:
        """One for each mapping."""
        return [self.lines[i] for i in np.unique(self.mapping, return_index=True)[1]]

    @cached_property
    def classes(self) -> csr_array:
        """Mappings by classes."""
        own = [line.classes for line in self.first_lines]
        entries = np.repeat(np.arange(len(own)), [*map(len, own)]), [k for classes in own for k in classes]
        return csr_array((np.ones(len(entries[0])), entries), shape=(len(own), len(self.corpus.rubric.classes)))

    @cached_property
    def sample(self) -> np.ndarray:
        """Some of each line's distinct texts, the same in whatever order they come."""
        keys = self.corpus.gist_keys
        table = pd.DataFrame({"line": self.of_text, "key": keys}).query("line >= 0").drop_duplicates()
        shuffled = table.iloc[np.argsort(uniform(table["key"].to_numpy(), "categories", 0))]
        return shuffled.groupby("line").head(_MOST_TEXTS).index.to_numpy()

    @cached_property
    def readings(self) -> Readings:
        proxy = self.proxy
        if not proxy or not self.lines:
            count = len(self.first_lines)
            return Readings(np.full(count, -CATEGORIES.surest), np.full(count, -1), np.full(len(self.lines), np.nan))
        inputs = self.corpus.content, self.lines, self.of_text, proxy.state, proxy.accept, proxy.support
        return Readings(**self.corpus.cache.arrays("categories", inputs, lambda: self._read(proxy)._asdict()))

    def _read(self, proxy: Answers) -> Readings:
        texts = self.sample[self.sample < len(proxy.state)]
        texts = texts[proxy.answered[texts]]
        texts = texts[np.argsort(self.mapping[self.of_text[texts]], kind="stable")]
        line = self.of_text[texts]
        counts = np.bincount(self.mapping[line], minlength=len(self.first_lines))
        name, names = pd.factorize(pd.Series([line.category for line in self.first_lines]))
        mappings = Mappings(name, self.classes, np.split(texts, np.cumsum(counts)[:-1]))
        as_words = [name.replace("_", " ").lower() for name in names]
        reading = read_mappings(mappings, proxy, self.read(as_words), self.corpus.excluded_classes)
        agree = ratio(np.bincount(line, reading.agrees, len(self.lines)), np.bincount(line, minlength=len(self.lines)))
        return Readings(reading.log_odds, reading.rival, agree)


def _as_filed(corpus: Corpus) -> tuple[list[Line], ByText]:
    """Where the data has a label beside each category, a category's class is its commonest label.

    It is a split if another label is over half as common.
    """
    texts = corpus.texts
    grouped = texts[["native"]].assign(group=texts.get("group", "")).groupby(["group", "native"])
    of_text = grouped.ngroup().to_numpy()
    filed = pd.DataFrame({"line": of_text[corpus.labels.row], "code": corpus.labels.code})
    counts = filed.groupby(["line", "code"]).size()
    usual = counts[2 * counts > counts.groupby("line").transform("max")].reset_index()
    classes = {line: tuple(codes.tolist()) for line, codes in usual.groupby("line")["code"]}
    lines = [
        Line(group, category, int(rows), classes.get(number, ()), "")
        for number, ((group, category), rows) in enumerate(grouped.size().items())
    ]
    return lines, of_text
