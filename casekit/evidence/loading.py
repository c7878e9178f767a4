"""From the store to the evidence that results are computed from. Nothing here writes."""

import json
from collections.abc import Sequence
from contextlib import closing, suppress
from functools import partial
from pathlib import Path

import numpy as np

from casekit.corpus.corpus import Corpus
from casekit.errors import IncompleteError, InputError
from casekit.evidence.bundled import with_pins
from casekit.evidence.category_lines import CategoryLines
from casekit.evidence.evidence import Evidence
from casekit.evidence.panel import Panel
from casekit.evidence.surveys import gold_survey, queue_survey
from casekit.judges.local.judge import Local
from casekit.judges.people import People
from casekit.judges.protocol import judges_of
from casekit.quality.history import History
from casekit.quality.proxy_model import ProxyModel
from casekit.sampling.frame import merged_classes
from casekit.stats.answers import Answers
from casekit.store.design import Design, load_design
from casekit.store.store import Store


def read_answers(corpus: Corpus, store: Store) -> list[Answers]:
    """Each judge's, by row."""
    return [judge.answers(corpus, store) for judge in judges_of(corpus)]


def read_evidence(corpus: Corpus, store: Store, only: Sequence[str] = ()) -> Evidence:
    """`only` names the judges that are heard, if not all."""
    judges_of(corpus, only)  # refuses an unknown name
    by_row = read_answers(corpus, store)
    history = History.of(corpus, [change for change in store.corrections() if not change.by_model])
    panel = _panel(corpus, store, by_row, history, only, _read_unsorted(corpus, store))

    answers = store.log.of_people()
    design = load_design("review", corpus, store, borrow=bool(answers))
    gold_design = load_design("gold", corpus, store, borrow=bool(answers))
    people = People(answers, corpus, merged_classes(corpus, design.strata + gold_design.strata))
    queue = queue_survey(people, design)
    gold = gold_survey(people, gold_design) if gold_design else None

    chosen_first = sorted(by_row, key=lambda judge: bool(only) and judge.name not in only)
    proxy = next((judge for judge in chosen_first if judge.is_proxy and judge.asked[: len(corpus)].all()), None)
    heard = {judge.name for judge in panel.certification.heard}
    flagging = [judge.take(corpus.labels.rows) for judge in by_row if judge.is_proxy and judge.name in heard]
    proxy_model = ProxyModel(corpus, proxy, flagging, history.relabelled(corpus, answers, [panel.frame, queue.frame]))
    lines = CategoryLines(corpus, proxy, partial(_read_as_proxy, corpus, store.folder, proxy))
    evidence = Evidence(corpus, panel, panel.beside(proxy_model), people, queue, lines, gold, _reasons(corpus, store))
    return with_pins(evidence, store, only)


def _read_as_proxy(corpus: Corpus, folder: Path, proxy: Answers | None, texts: Sequence[str]) -> Answers | None:
    """None unless the proxy is a local judge whose models are at hand. It may be called from any thread."""
    for judge in judges_of(corpus):
        if proxy and judge.name == proxy.name and isinstance(judge, Local):
            with suppress(InputError, IncompleteError), closing(Store(folder)) as store:
                return judge.reader(corpus, store)(texts)
    return None


def read_descriptions(corpus: Corpus, store: Store) -> dict[str, str]:
    """What each judge is, and what it was sent."""
    return {judge.name: ", ".join([judge.describe(), *judge.as_sent(corpus, store)]) for judge in judges_of(corpus)}


def reread_panel(panel: Panel, store: Store) -> Panel:
    """With what its paid judges have answered since, under the design that is stored now."""
    corpus = panel.corpus
    by_row = [
        judge.answers(corpus, store) if answers.paid else answers
        for judge, answers in zip(judges_of(corpus), panel.by_row, strict=True)
    ]
    return _panel(corpus, store, by_row, panel.history, panel.only, panel.on_unsorted, panel.design)


def paid_judges(design: Design) -> set[str]:
    """Those who were paid for the sample alone. A panel's batch is their names."""
    return {name for batch in design.batches for name in json.loads(batch)}


def _read_unsorted(corpus: Corpus, store: Store) -> list[Answers]:
    if not len(corpus.needing_a_class) or not store.questions():
        return []
    voters = [judge for judge in judges_of(corpus) if judge.role == "voter" and judge.takes_unsorted]
    return [judge.answers(corpus.unsorted, store) for judge in voters]


def _panel(
    corpus: Corpus,
    store: Store,
    by_row: Sequence[Answers],
    history: History,
    only: Sequence[str],
    on_unsorted: Sequence[Answers],
    last: Design | None = None,
) -> Panel:
    design = _panel_design(corpus, store, by_row, last)
    logged = {judge.name: store.log.of_judge(judge.name) for judge in by_row if design and not judge.is_proxy}
    return Panel(corpus, by_row, design, logged, history, only, on_unsorted)


def _panel_design(corpus: Corpus, store: Store, judges: Sequence[Answers], last: Design | None) -> Design:
    """The design that says how the voters' answers came about; an empty one if they are no sample."""
    paid = [judge for judge in judges if judge.paid]
    if all(judge.is_proxy for judge in judges) or (paid and all(judge.asked.all() for judge in paid)):
        return Design("panel")
    design = load_design("panel", corpus, store, any(judge.asked.any() for judge in paid), last)
    return design if paid or not paid_judges(design) else Design("panel")


def _reasons(corpus: Corpus, store: Store) -> np.ndarray | None:
    """For each label, the first explanation that any judge has given."""
    by_judge = [reasons for judge in judges_of(corpus) if (reasons := judge.reasons(corpus, store)) is not None]
    return np.select([reasons != "" for reasons in by_judge], by_judge, "") if by_judge else None
