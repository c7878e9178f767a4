"""What a feature is given for the report, and what it gives back."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import TypeVar

import pandas as pd

from casekit.corpus.corpus import Column, Corpus, Status
from casekit.corpus.stray_labels import PublicLabels
from casekit.corpus.titles import renamed
from casekit.display import Action, Example, Table
from casekit.evidence.evidence import Evidence
from casekit.evidence.headline import Headline
from casekit.evidence.notes import headline_notes
from casekit.evidence.predictions import Models
from casekit.evidence.workspace import Workspace
from casekit.report.figures import Figure
from casekit.report.rows import FLAGGED
from casekit.sampling.survey import Breakdown

_Result = TypeVar("_Result")
_Rates = TypeVar("_Rates", bound=Headline)


@dataclass(frozen=True)
class Request:
    """`columns` are those of `--by`, `descriptions` are the judges', and `verdicts` are the labels' as shown."""

    workspace: Workspace
    evidence: Evidence
    models: Models
    columns: Mapping[str, Column]
    descriptions: Mapping[str, str]
    verdicts: pd.DataFrame
    seed: int
    texts: bool

    @property
    def flagged(self) -> pd.DataFrame:
        return self.verdicts[self.verdicts["verdict"].isin(FLAGGED)]


@dataclass(frozen=True)
class WorstClass:
    """`belong` has the classes that most of its flagged rows read as, with their counts."""

    part: Breakdown
    belong: list[tuple[str, int]]

    @property
    def share(self) -> float:
        return self.part.flagged / self.part.rows


@dataclass(frozen=True)
class Section:
    """As it is shown: classes have their codes, and without texts it holds nothing from any one row or person."""

    # Under its own heading, if it has a table or a figure.
    heading: str = ""
    about: str = ""
    for_analyst: bool = False
    tables: Sequence[Table] = ()
    figures: Sequence[Figure] = ()
    quotes: Mapping[str, list[Example]] = field(default_factory=dict)

    # For a manager, at the top of the page. The first alerts are on the first screen.
    alerts: Sequence[str] = ()
    compared: Sequence[str] = ()
    worst: Sequence[WorstClass] = ()
    actions: Sequence[Action] = ()
    findings: Sequence[str] = ()

    # Under "For the analyst".
    details: Sequence[str] = ()
    notes: Sequence[str] = ()
    terms: Mapping[str, str] = field(default_factory=dict)

    # Markdown for methods.md: what was studied, and how.
    materials: Sequence[str] = ()
    methods: Sequence[str] = ()

    result: Headline | None = None  # for `Study.report` to return


def public_rates(rates: _Rates, request: Request) -> _Rates:
    """With their notes, and with nothing that the report may not show."""
    corpus = request.evidence.corpus
    if not request.texts:  # otherwise they are masked already
        public = PublicLabels(corpus, texts=False)
        codes = zip(rates.invalid_codes, corpus.invalid_codes, strict=True)
        rates = replace(rates, invalid_codes=[replace(item, code=public(code), hint="") for item, code in codes])
    rates = with_public_catch_alls(rates, corpus, request.texts)
    rates = replace(rates, notes=headline_notes(request.evidence, rates, quoting=request.texts))
    return replace(rates, human=replace(rates.human, agreement=[])) if rates.human and not request.texts else rates


def with_public_catch_alls(result: _Result, corpus: Corpus, texts: bool) -> _Result:
    public = PublicLabels(corpus, texts)
    names = {label: public(label) for label in corpus.texts["label"][corpus.status == Status.CATCH_ALL].unique()}
    return renamed(result, lambda name: names.get(name, name))
