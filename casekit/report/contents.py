"""Gathering every result for the report."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import date
from importlib.metadata import version
from pathlib import PurePath

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from casekit.audit.result import Audit, audit
from casekit.calibration.result import Calibration
from casekit.corpus.corpus import Column, Corpus, Status
from casekit.corpus.masking import mask
from casekit.corpus.periods import dates
from casekit.corpus.rubric import Rubric
from casekit.corpus.stray_labels import PublicLabels
from casekit.corpus.titles import renamed, with_codes
from casekit.display import Action, Example
from casekit.errors import InputError, quoted
from casekit.evidence.certification import Floors
from casekit.evidence.evidence import Evidence
from casekit.evidence.examples import quoted_rows
from casekit.evidence.notes import headline_notes
from casekit.evidence.predictions import Models
from casekit.report.actions import actions
from casekit.report.rows import Rows, flagged_labels, label_verdicts, report_rows
from casekit.tables.names import fold_header
from casekit.taxonomy.graph import Graph, graph, graph_notes
from casekit.taxonomy.graph_measures import confusions
from casekit.taxonomy.result import Taxonomy, taxonomy
from casekit.training.leaderboard import Leaderboard, leaderboard, leaderboard_notes
from casekit.training.transfer.run import Transfer

_PAIRS_SHOWN = 15


@dataclass(frozen=True)
class Report:
    """`title` names the data, and `scope` says how much of it there is and from when.

    `shared_texts` are examples for the graph's edges. `private_names` says that some groups, categories or people are
    named by a private detail, such as an e-mail address. Without `texts`, it holds nothing from any one row or person.
    """

    title: str
    scope: str
    audit: Audit
    actions: list[Action]
    floors: Floors
    calibration: Calibration | None
    graph: Graph | None
    confusions: dict[str, csr_array]
    leaderboard: Leaderboard | None
    transfer: Transfer | None
    rows: Rows
    notes: list[str]
    private_names: bool
    rubric: Rubric
    provenance: dict[str, str]
    shared_texts: dict[tuple[str, str], list[Example]]
    texts: bool


def gather(
    evidence: Evidence,
    models: Models,
    calibration: Calibration | None,
    transfer: Transfer | None,
    descriptions: Mapping[str, str],
    columns: Mapping[str, Column],
    seed: int,
    texts: bool,
) -> Report:
    corpus = evidence.corpus
    panel = evidence.panel
    facets = [*map(corpus.facet, ("group", "native", "coder")), *columns.values()]
    reviewers = {review.who for review in evidence.people.reviews}
    names = pd.Series([*(name for _, own in facets for name in own), *reviewers], dtype="str")
    rates, advice = _with_public_labels(audit(evidence, columns), taxonomy(evidence), corpus, texts)
    verdicts = label_verdicts(evidence)
    rates = replace(rates, notes=headline_notes(evidence, rates, quoting=texts))
    shown_rates, advice, verdicts = with_codes((rates, advice, verdicts), corpus.rubric)
    # The proxy's sets only rank, so a graph of them says nothing about the classes.
    links = graph(evidence, models, seed) if panel.certification.has_panel and not panel.problem else None
    board = leaderboard(evidence, models, seed) if models.predicted else None
    remarks = rates.notes + (graph_notes(evidence, models, links) if links else [])
    remarks += (leaderboard_notes(evidence, models, board) if board else []) + (transfer.notes if transfer else [])
    invalid = len(corpus.labels) + np.flatnonzero(corpus.status[corpus.needing_a_class] == Status.INVALID_CODE)
    to_do = actions(shown_rates, advice if texts else _without_texts(advice), flagged_labels(verdicts), invalid)
    report = Report(
        title=_title(corpus),
        scope=_scope(corpus),
        audit=rates,
        actions=to_do,
        shared_texts=_shared_texts(evidence, links) if links else {},
        floors=panel.certification.result(panel.ok),
        calibration=calibration,
        graph=links,
        confusions={
            name: confusions(corpus.labels.code, predicted, len(corpus.rubric.classes))
            for name, predicted in models.predicted.items()
        },
        leaderboard=board,
        transfer=transfer,
        rows=report_rows(evidence, verdicts, [step.members for action in to_do for step in (action, *action.parts)]),
        notes=list(dict.fromkeys(remarks)),
        private_names=bool((mask(names) != names).any()),
        rubric=corpus.rubric,
        provenance=_provenance(evidence, descriptions if texts else {}, seed),
        texts=texts,
    )
    return report if texts else _anonymous(report, evidence)


def naming_nobody(corpus: Corpus, by: Sequence[str]) -> list[str]:
    """The `--by` columns for a report without texts. Coders have a table of their own there, under numbers."""
    named = corpus.config.columns
    by = [by] if isinstance(by, str) else by
    private = {fold_header(name) for name in [*named.text, named.id] if name}
    for name in (name for name in by if fold_header(name) in private):
        raise InputError(f"--no-texts leaves out texts and ids, so it cannot go with --by {quoted(name)}.")
    return [name for name in by if not named.coder or fold_header(name) != fold_header(named.coder)]


def as_shown(report: Report) -> Report:
    """With codes before the classes' titles. Its rows and advice have them already."""
    results = ("audit", "floors", "calibration", "graph", "leaderboard", "shared_texts")
    return replace(report, **{name: with_codes(getattr(report, name), report.rubric) for name in results})


def _title(corpus: Corpus) -> str:
    files = [PurePath(name).name for name in corpus.config.data]
    others = f" and {len(files) - 1:,} more" if len(files) > 1 else ""
    return f"The labels of {files[0] if files else 'a DataFrame'}{others}"


def _scope(corpus: Corpus) -> str:
    days = dates(corpus).dropna()
    size = f"{len(corpus):,} rows in {len(corpus.rubric.classes):,} classes"
    if catch_alls := int((corpus.status == Status.CATCH_ALL).sum()):
        size += f", and {catch_alls:,} under a catch-all"
    if (corpus.status == Status.INVALID_CODE).any():
        size += f", and {(corpus.status == Status.INVALID_CODE).sum():,} with an invalid code"
    return f"{days.min():%Y-%m-%d} to {days.max():%Y-%m-%d} · {size}" if len(days) else size


def _provenance(evidence: Evidence, descriptions: Mapping[str, str], seed: int) -> dict[str, str]:
    """A judge's description may hold a local path."""
    corpus = evidence.corpus
    design = evidence.panel.design
    judges = [
        f"{name} ({descriptions[name]})" if descriptions else name for name in evidence.panel.certification.floors
    ]
    rubric = corpus.config.rubric
    libraries = ("casekit", "litellm", "onnxruntime", "scikit-learn", "numpy")
    return {
        "Data hash": corpus.fingerprint,
        "Class list": f"{PurePath(rubric.file).name if rubric else 'inline'}, {len(corpus.rubric.classes)} classes",
        "Judges": "; ".join(judges),
        "Versions": ", ".join(f"{name} {version(name)}" for name in libraries),
        "Seed": str(seed) + (f"; the sample's seed {design.seed}" if design else ""),
        "Written": date.today().isoformat(),
    }


def _with_public_labels(rates: Audit, advice: Taxonomy, corpus: Corpus, texts: bool) -> tuple[Audit, Taxonomy]:
    public = PublicLabels(corpus, texts)
    if not texts:  # otherwise they are masked already
        codes = zip(rates.invalid_codes, corpus.invalid_codes, strict=True)
        rates = replace(rates, invalid_codes=[replace(item, code=public(code), hint="") for item, code in codes])
    of_catch_alls = {
        label: public(label) for label in corpus.texts["label"][corpus.status == Status.CATCH_ALL].unique()
    }
    return renamed((rates, advice), lambda name: of_catch_alls.get(name, name))


def _without_texts(advice: Taxonomy) -> Taxonomy:
    topics = enumerate(advice.new_classes, 1)
    return replace(
        advice,
        merges=[replace(item, examples=[]) for item in advice.merges],
        unclear=[replace(item, examples=[], phrases=[]) for item in advice.unclear],
        new_classes=[replace(item, name=f"topic {n}", phrases=[], examples=[]) for n, item in topics],
        homes=[replace(item, examples=[]) for item in advice.homes],
    )


def _anonymous(report: Report, evidence: Evidence) -> Report:
    """Counts and class names stay. Rows, phrases from texts, people's names and local paths go."""
    floors = report.floors
    human = report.audit.human
    remarks = report.notes
    for folder in {path.resolve().parent for path in evidence.corpus.inputs}:
        remarks = [note.replace(str(folder), "…") for note in remarks]
    for name in {review.who for review in evidence.people.reviews}:
        remarks = [re.sub(rf"(?<!\w){re.escape(name)}(?!\w)", "[reviewer]", note) for note in remarks]
    coders = [replace(coder, name=f"coder {number}") for number, coder in enumerate(report.audit.coders, 1)]
    if calibration := report.calibration:
        calibration = replace(calibration, conventions=[replace(item, examples=[]) for item in calibration.conventions])
    return replace(
        report,
        calibration=calibration,
        audit=replace(report.audit, human=human and replace(human, agreement=[]), coders=coders),
        floors=replace(floors, classes=[replace(item, phrases=[]) for item in floors.classes]),
        rows=report.rows.shortened(0),
        notes=remarks,
        shared_texts={},
    )


def _shared_texts(evidence: Evidence, links: Graph) -> dict[tuple[str, str], list[Example]]:
    """For the heaviest pairs of classes, a few texts that fit both."""
    rubric = evidence.corpus.rubric
    order = evidence.proxy_model.out_of_sample.shuffled_rows
    sets = evidence.sets.consensus[order].tocsc()
    texts = {}
    for edge in links.edges[:_PAIRS_SHOWN]:
        both = order[np.flatnonzero(sets[:, [rubric.find(edge.a), rubric.find(edge.b)]].sum(axis=1) == 2)[:4]]
        texts[edge.a, edge.b] = quoted_rows(evidence.corpus, both)
    return texts
