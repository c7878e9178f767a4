"""The table of `audit --rows` and `Study.rows`: a line for each label, with its verdict."""

import numpy as np
import pandas as pd

from casekit.analysis.sets import sizes, without
from casekit.analysis.targets import class_lists
from casekit.analysis.votes import Verdict
from casekit.results.causes import Cause
from casekit.results.duplicates import duplicate_group
from casekit.results.evidence import Evidence

VERDICTS = pd.array([verdict.name.lower() for verdict in Verdict], dtype="str")
_CAUSES = pd.array([cause.name.lower() if cause else "" for cause in Cause], dtype="str")
_ROUTES = pd.array(["", "auto", "person"], dtype="str")


def verdict_table(evidence: Evidence, cause: np.ndarray) -> pd.DataFrame:
    corpus = evidence.corpus
    shown = evidence.shown
    names = evidence.corpus.rubric.names
    judged = shown.verdict != Verdict.UNJUDGED
    table = corpus.label_table[["id", "text", "label"]].assign(
        verdict=VERDICTS.take(shown.verdict),
        support=shown.support.round(4),
        p_wrong=shown.p_wrong.round(4),
        acceptable=class_lists(shown.acceptable, names, ~judged),
        cause=_CAUSES.take(cause),
        route=_ROUTES.take(np.where(judged, 2 - _has_one_clear_class(evidence), 0)),
        source=shown.source,
        suggested=pd.array([*names, ""], dtype="str").take(shown.suggested),
    )
    if codes := corpus.rubric.class_codes:
        table.insert(2, "code", pd.array(codes, dtype="str").take(corpus.labels.code))
        table.insert(
            len(table.columns) - 1, "suggested_code", pd.array([*codes, ""], dtype="str").take(shown.suggested)
        )
    if (partial := evidence.answered.votes.partial).any():
        table["shown"] = class_lists(evidence.answered.votes.shown, names, ~partial)
    if evidence.reasons is not None:
        table["reason"] = np.where(shown.flagged, evidence.reasons, "")
    if corpus.labels.several_a_row:
        missing = corpus.labels.spread(without(evidence.sets.consensus, corpus.recorded))
        table["missing"] = class_lists(missing, names, ~corpus.labels.spread(evidence.sets.given))
    table["duplicate_group"] = corpus.labels.spread(duplicate_group(corpus))
    carried = [
        key for key in ("parent", "group", "native", "rule", "split", "coder", "weight") if key in corpus.label_table
    ]
    return table.join(corpus.label_table[carried]).set_axis(corpus.labels.spread(corpus.index))


def _has_one_clear_class(evidence: Evidence) -> np.ndarray:
    """On the proxy's word, the out-of-sample model must name that class too."""
    clear = sizes(evidence.shown.acceptable) == 1
    proxy_model = evidence.proxy_model
    if proxy_model.votes.judged.any():
        clear &= evidence.answered.judged | (proxy_model.votes.best == proxy_model.features.usual)
    return clear & ~evidence.model.contested
