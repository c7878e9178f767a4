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
from casekit.results.evidence import Evidence
from casekit.results.graph import Graph, graph
from casekit.results.panel import Floors
from casekit.results.predictions import Models
from casekit.results.score import Leaderboard, leaderboard
from casekit.transfer.run import Transfer

_MOST_FLAGGED = 2000


@dataclass(frozen=True)
class Report:
    """`flagged` has the least supported rows, masked, with each judge's set under `sets`.

    `private_names` says that some groups or categories are named by a private detail, such as an e-mail address.
    """

    audit: Audit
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


def gather(evidence: Evidence, models: Models, transfer: Transfer | None, seed: int) -> Report:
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
            f"{name} {version(name)}"
            for name in ("casekit", "litellm", "sentence-transformers", "scikit-learn", "numpy")
        ),
        "Seed": str(seed) + (f"; the sample's seed {panel.draw.draw.terms.seed}" if panel.draw else ""),
        "Written": date.today().isoformat(),
    }
    audit = auditor.audit()
    links = None if panel.problem else graph(evidence, models, seed)
    board = leaderboard(evidence, models, seed) if models.predicted else None
    return Report(
        audit=replace(audit, notes=notes.headline(evidence, audit)),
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
