"""What a bundle has in place of keys and names that would give something away."""

from collections.abc import Iterable
from dataclasses import replace
from itertools import chain

import numpy as np
import pandas as pd

from casekit.corpus.keys import keys_of
from casekit.corpus.masking import masked_apart
from casekit.corpus.stray_labels import PublicLabels
from casekit.evidence.category_lines import Line
from casekit.evidence.evidence import Evidence
from casekit.store.design import Design
from casekit.store.log import Answer
from casekit.store.stratum import Stratum


class Disguise:
    """Texts are numbered: with a text's own key, a guess at what was masked in it could be checked."""

    def __init__(self, evidence: Evidence, texts: bool) -> None:
        corpus = evidence.corpus
        self._numbers = {key: number for number, key in enumerate(pd.unique(corpus.source_keys).tolist(), 1)}
        self.designs = [evidence.panel.design, evidence.queue.design]
        if evidence.gold:
            self.designs.append(evidence.gold.design)

        def values(column: str) -> list[str]:
            """Those of the audited rows come first, in the order of the tables."""
            return [*corpus.facet(column)[1], *corpus.texts.get(column, pd.Series()).unique()]

        drawn = [stratum.entries for design in self.designs for stratum in design.strata]
        self.facets = {
            column: masked_apart([*values(column), *(name for own in drawn for name in own[column].cat.categories)])
            for column in ("group", "native")
        }
        # A category whose rows were all left out may be anything that somebody typed, so it goes the way of a text.
        lines = evidence.category_lines.lines
        groups = [line.group for line in lines if line.group]
        self._groups = _with_others(self.facets["group"], groups, "group", texts) | {"": ""}
        self._categories = _with_others(self.facets["native"], [line.category for line in lines], "category", texts)
        self._rules = masked_apart([line.rule for line in lines])
        reviewers = [review.who for review in evidence.people.reviews]
        self.coders = masked_apart(values("coder")) if texts else _numbered(values("coder"), "coder")
        self.reviewers = masked_apart(reviewers) if texts else _numbered(reviewers, "reviewer")

        class_lists = {review.class_list or () for review in evidence.people.reviews}
        class_lists |= {tuple(stratum.classes) for design in self.designs for stratum in design.strata}
        self.label = PublicLabels(corpus, texts, chain.from_iterable(class_lists))

    def review(self, review: Answer) -> Answer:
        """Without its reviewer's name or a stray label. Its text keeps its key."""
        return review._replace(
            who=self.reviewers[review.who],
            label=review.label and self.label(review.label),
            accepted=review.accepted and tuple(map(self.label, review.accepted)),
            shown=tuple(map(self.label, review.shown)),
        )

    def line(self, line: Line) -> Line:
        group = self._groups[line.group]
        return line._replace(group=group, category=self._categories[line.category], rule=self._rules[line.rule])

    def names(self, keys: Iterable[int]) -> list[str]:
        """What stands for each of these texts. One that has gone gets a number too."""
        return [f"text {self._numbers.setdefault(int(key), len(self._numbers) + 1)}" for key in keys]

    def keys(self, keys: Iterable[int]) -> np.ndarray:
        return keys_of(self.names(keys))

    def design(self, design: Design) -> Design:
        active = replace(design.active, texts=self.keys(design.active.texts))
        return replace(design, strata=tuple(map(self._stratum, design.strata)), active=active)

    def _stratum(self, stratum: Stratum) -> Stratum:
        facets = {name: stratum.entries[name].cat.rename_categories(new) for name, new in self.facets.items()}
        return replace(stratum, entries=stratum.entries.assign(text=self.keys(stratum.entries["text"]), **facets))


def _numbered(names: Iterable[str], word: str) -> dict[str, str]:
    return {name: f"{word} {number}" for number, name in enumerate(dict.fromkeys(names), 1)}


def _with_others(public: dict[str, str], names: list[str], word: str, texts: bool) -> dict[str, str]:
    others = [name for name in names if name not in public]
    return (masked_apart([*public, *others]) if texts else _numbered(others, f"left-out {word}")) | public
