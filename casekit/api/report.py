"""Gathering every result for the report."""

from dataclasses import dataclass
from datetime import date
from importlib.metadata import version

import numpy as np
import pandas as pd

from casekit.analysis.graph import confusions
from casekit.api.audit import Audit, Auditor
from casekit.api.graph import Graph, graph
from casekit.api.panel import Floors, Panel
from casekit.api.predictions import Models
from casekit.api.score import Leaderboard, leaderboard
from casekit.api.transfer import Transfer, last_transfer
from casekit.corpus.config import Hosted, JudgeSpec, Local
from casekit.corpus.masking import mask
from casekit.corpus.rubric import Rubric
from casekit.judges.answers import Answers, State
from casekit.judges.local import model_names

_MOST_FLAGGED = 2000


@dataclass(frozen=True)
class Report:
    """`flagged` has the least supported rows, masked, with each judge's set under `sets`.

    `private_names` says that some groups or categories are named by a private detail, such as an e-mail address.
    """

    audit: Audit
    floors: Floors
    graph: Graph | None
    confusions: dict[str, np.ndarray]
    leaderboard: Leaderboard | None
    transfer: Transfer | None
    flagged: pd.DataFrame
    private_names: bool
    flagged_total: int
    rubric: Rubric
    provenance: dict[str, str]


def gather(panel: Panel, models: Models, seed: int) -> Report:
    corpus, auditor = panel.corpus, Auditor(panel)
    flagged = np.flatnonzero(panel.final.unsupported | panel.final.undecided)
    shown = flagged[np.argsort(panel.final.support[flagged], kind="stable")[:_MOST_FLAGGED]]
    rows = auditor.rows().iloc[shown]
    private = {key: mask(rows[key]) for key in ("text", "id", "group", "native") if key in rows}
    names = pd.Series([*corpus.levels("group")[1], *corpus.levels("native")[1], *corpus.unmatched], dtype="str")
    judges = {judge.name: _sets(judge, shown, corpus.rubric) for judge in panel.judges + panel.reviewers}
    sets = [{name: own[i] for name, own in judges.items() if own[i]} for i in range(len(shown))]
    chosen = [spec for spec in corpus.config.judges if spec.name in judges]
    provenance = {
        "Data hash": corpus.fingerprint,
        "Rubric": f"{corpus.config.rubric or 'inline'}, {panel.classes} classes",
        "Judges": "; ".join(f"{spec.name} ({_kind(spec)})" for spec in chosen),
        "Versions": ", ".join(
            f"{name} {version(name)}"
            for name in ("casekit", "litellm", "sentence-transformers", "scikit-learn", "numpy")
        ),
        "Seed": str(seed) + (f"; the sample's seed {panel.draw.draw.terms.seed}" if panel.draw else ""),
        "Written": date.today().isoformat(),
    }
    return Report(
        audit=auditor.audit(),
        floors=panel.floors(),
        graph=None if panel.problem else graph(panel, models, seed),
        confusions={
            name: confusions(corpus.labels, predicted, panel.classes) for name, predicted in models.predicted.items()
        },
        leaderboard=leaderboard(panel, models, seed) if models.predicted else None,
        transfer=last_transfer(panel),
        flagged=rows.assign(**private, sets=sets),
        private_names=bool((mask(names) != names).any()),
        flagged_total=len(flagged),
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


def _kind(spec: JudgeSpec) -> str:
    if isinstance(spec, Local):
        return ", ".join(model_names(spec))
    return (
        f"hosted, {spec.model}, temperature {spec.temperature:g}"
        if isinstance(spec, Hosted)
        else f"recorded in column {spec.column}"
    )
