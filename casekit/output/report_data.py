"""Gathering every result for the report."""

from dataclasses import dataclass, replace
from datetime import date
from importlib.metadata import version

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from casekit.analysis.answers import Answers, State
from casekit.analysis.graph import confusions
from casekit.corpus.masking import mask
from casekit.corpus.rubric import Rubric
from casekit.judges.protocol import judges_of
from casekit.output import notes
from casekit.results.audit import Audit, audit
from casekit.results.causes import causes
from casekit.results.certification import Floors
from casekit.results.evidence import Evidence
from casekit.results.examples import Example, quoted_rows
from casekit.results.graph import Graph, graph
from casekit.results.predictions import Models
from casekit.results.score import Leaderboard, leaderboard
from casekit.results.taxonomy import NewClass, Taxonomy, taxonomy
from casekit.results.verdict_table import verdict_table
from casekit.transfer.run import Transfer

_MOST_FLAGGED = 2000
_PAIRS_SHOWN = 15


@dataclass(frozen=True)
class Report:
    """`flagged` has the least supported rows, masked, with each judge's set under `sets`.

    `shared_texts` are examples for the graph's edges. `private_names` says that some groups or categories are named by
    a private detail, such as an e-mail address.
    """

    audit: Audit
    advice: Taxonomy
    floors: Floors
    graph: Graph | None
    confusions: dict[str, csr_array]
    leaderboard: Leaderboard | None
    transfer: Transfer | None
    flagged: pd.DataFrame
    private_names: bool
    flagged_total: int
    rubric: Rubric
    provenance: dict[str, str]
    shared_texts: dict[tuple[str, str], list[Example]]
    texts: bool = True


def gather(evidence: Evidence, models: Models, transfer: Transfer | None, seed: int) -> Report:
    corpus, panel, cause = evidence.corpus, evidence.panel, causes(evidence)
    names = pd.Series([*corpus.facet("group")[1], *corpus.facet("native")[1], *corpus.unmatched], dtype="str")
    rates = audit(evidence)
    links = None if panel.problem else graph(evidence, models, seed)
    board = leaderboard(evidence, models, seed) if models.predicted else None
    return Report(
        audit=replace(rates, notes=notes.headline(evidence, rates)),
        advice=taxonomy(evidence, evidence.screening.catch_alls),
        shared_texts=_shared_texts(evidence, links) if links else {},
        floors=panel.certification.summary(panel.ok),
        graph=links and replace(links, notes=notes.graph(evidence, models, links)),
        confusions={
            name: confusions(corpus.labels.code, predicted, len(corpus.rubric.classes))
            for name, predicted in models.predicted.items()
        },
        leaderboard=board and replace(board, notes=notes.leaderboard(evidence, models, board)),
        transfer=transfer,
        flagged=_flagged(evidence, cause),
        private_names=bool((mask(names) != names).any()),
        flagged_total=int(evidence.shown.flagged.sum()),
        rubric=corpus.rubric,
        provenance=_provenance(evidence, seed),
    )


def _flagged(evidence: Evidence, cause: np.ndarray) -> pd.DataFrame:
    labels = evidence.shown.worst(_MOST_FLAGGED)
    table = verdict_table(evidence, cause).iloc[labels]
    masked = {key: mask(table[key]) for key in ("text", "id", "group", "native", "reason") if key in table}
    everyone = evidence.panel.certification.chosen + evidence.people.reviewers
    by_judge = {judge.name: _sets(judge, labels, evidence.corpus.rubric) for judge in everyone}
    by_label = [{name: sets[i] for name, sets in by_judge.items() if sets[i]} for i in range(len(labels))]
    return table.assign(**masked, sets=by_label)


def _provenance(evidence: Evidence, seed: int) -> dict[str, str]:
    corpus, design = evidence.corpus, evidence.panel.design
    judges = judges_of(corpus, list(evidence.panel.certification.floors))
    libraries = ("casekit", "litellm", "onnxruntime", "scikit-learn", "numpy")
    return {
        "Data hash": corpus.fingerprint,
        "Rubric": f"{corpus.config.rubric or 'inline'}, {len(corpus.rubric.classes)} classes",
        "Judges": "; ".join(f"{judge.name} ({judge.describe()})" for judge in judges),
        "Versions": ", ".join(f"{name} {version(name)}" for name in libraries),
        "Seed": str(seed) + (f"; the sample's seed {design.seed}" if design else ""),
        "Written": date.today().isoformat(),
    }


def without_texts(report: Report) -> Report:
    """Counts and class names stay. Texts, ids, phrases from texts and reviewers' names go."""
    advice, floors, human = report.advice, report.floors, report.audit.human
    bare = Taxonomy(
        merges=[replace(item, examples=[]) for item in advice.merges],
        unclear=[replace(item, examples=[], phrases=[]) for item in advice.unclear],
        new_classes=[NewClass(f"topic {n}", [], item.rows, []) for n, item in enumerate(advice.new_classes, 1)],
        catch_alls=advice.catch_alls,
        suggested=advice.suggested,
        homes=[replace(item, examples=[]) for item in advice.homes],
    )
    return replace(
        report,
        audit=replace(report.audit, human=human and replace(human, agreement=[])),
        advice=bare,
        floors=replace(floors, classes=[replace(item, phrases=[]) for item in floors.classes]),
        flagged=report.flagged.iloc[:0],
        shared_texts={},
        texts=False,
    )


def _shared_texts(evidence: Evidence, links: Graph) -> dict[tuple[str, str], list[Example]]:
    """For the heaviest pairs of classes, a few texts that fit both."""
    rubric, order = evidence.corpus.rubric, evidence.screening.practice.shuffled_rows
    sets, texts = evidence.sets.consensus[order].tocsc(), {}
    for edge in links.edges[:_PAIRS_SHOWN]:
        both = order[np.flatnonzero(sets[:, [rubric.find(edge.a), rubric.find(edge.b)]].sum(axis=1) == 2)[:4]]
        texts[edge.a, edge.b] = quoted_rows(evidence.corpus, both)
    return texts


def _sets(judge: Answers, rows: np.ndarray, rubric: Rubric) -> list[str]:
    accept = judge.accept[rows]
    return [
        ", ".join(rubric.names[k] for k in classes) or "no class fits"
        if state == State.ANSWERED
        else f"failed ({State(state).name.lower()})"
        if state
        else ""
        for state, classes in zip(judge.state[rows], np.split(accept.indices, accept.indptr[1:-1]), strict=False)
    ]
