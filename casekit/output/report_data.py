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
from casekit.results.audit import Audit, Auditor
from casekit.results.catchalls import CatchAlls
from casekit.results.evidence import Evidence
from casekit.results.examples import Example, quoted_rows
from casekit.results.graph import Graph, graph
from casekit.results.panel import Floors
from casekit.results.predictions import Models
from casekit.results.score import Leaderboard, leaderboard
from casekit.results.taxonomy import NewClass, Taxonomy, taxonomy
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


def gather(evidence: Evidence, aside: CatchAlls | None, models: Models, transfer: Transfer | None, seed: int) -> Report:
    corpus, panel, auditor = evidence.corpus, evidence.panel, Auditor(evidence)
    shown = evidence.worst(_MOST_FLAGGED)
    rows = auditor.rows().iloc[shown]
    private = {key: mask(rows[key]) for key in ("text", "id", "group", "native", "reason") if key in rows}
    names = pd.Series([*corpus.levels("group")[1], *corpus.levels("native")[1], *corpus.unmatched], dtype="str")
    judges = {judge.name: _sets(judge, shown, corpus.rubric) for judge in panel.judges + evidence.reviewers}
    sets = [{name: own[i] for name, own in judges.items() if own[i]} for i in range(len(shown))]
    chosen = [spec for spec in judges_of(corpus) if spec.name in judges]
    provenance = {
        "Data hash": corpus.fingerprint,
        "Rubric": f"{corpus.config.rubric or 'inline'}, {panel.classes} classes",
        "Judges": "; ".join(f"{spec.name} ({spec.describe()})" for spec in chosen),
        "Versions": ", ".join(
            f"{name} {version(name)}" for name in ("casekit", "litellm", "onnxruntime", "scikit-learn", "numpy")
        ),
        "Seed": str(seed) + (f"; the sample's seed {panel.draw.draw.spec.seed}" if panel.draw else ""),
        "Written": date.today().isoformat(),
    }
    audit = auditor.audit()
    links = None if panel.problem else graph(evidence, models, seed)
    board = leaderboard(evidence, models, seed) if models.predicted else None
    return Report(
        audit=replace(audit, notes=notes.headline(evidence, audit)),
        advice=taxonomy(evidence, aside),
        shared_texts=_shared_texts(evidence, links) if links else {},
        floors=panel.floors(),
        graph=links and replace(links, notes=notes.graph(evidence, models, links)),
        confusions={
            name: confusions(corpus.labels, predicted, panel.classes) for name, predicted in models.predicted.items()
        },
        leaderboard=board and replace(board, notes=notes.leaderboard(evidence, models, board)),
        transfer=transfer,
        flagged=rows.assign(**private, sets=sets),
        private_names=bool((mask(names) != names).any()),
        flagged_total=int(evidence.flagged.sum()),
        rubric=corpus.rubric,
        provenance=provenance,
    )


def without_texts(report: Report) -> Report:
    """Counts and class names stay. Texts, ids, phrases from texts and reviewers' names go."""
    advice, floors, human = report.advice, report.floors, report.audit.human
    bare = Taxonomy(
        merges=[replace(own, examples=[]) for own in advice.merges],
        unclear=[replace(own, examples=[], phrases=[]) for own in advice.unclear],
        new_classes=[NewClass(f"topic {n}", [], own.rows, []) for n, own in enumerate(advice.new_classes, 1)],
        catch_alls=advice.catch_alls,
        suggested=advice.suggested,
        homes=[replace(own, examples=[]) for own in advice.homes],
    )
    return replace(
        report,
        audit=replace(report.audit, human=human and replace(human, agreement=[])),
        advice=bare,
        floors=replace(floors, classes=[replace(own, phrases=[]) for own in floors.classes]),
        flagged=report.flagged.iloc[:0],
        shared_texts={},
        texts=False,
    )


def _shared_texts(evidence: Evidence, links: Graph) -> dict[tuple[str, str], list[Example]]:
    """For the heaviest pairs of classes, a few texts that fit both."""
    rubric, order = evidence.corpus.rubric, evidence.panel.practice.shuffled
    sets, found = evidence.sets.consensus[order].tocsc(), {}
    for edge in links.edges[:_PAIRS_SHOWN]:
        both = order[np.flatnonzero(sets[:, [rubric.find(edge.a), rubric.find(edge.b)]].sum(axis=1) == 2)[:4]]
        found[edge.a, edge.b] = quoted_rows(evidence.corpus, both)
    return found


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
