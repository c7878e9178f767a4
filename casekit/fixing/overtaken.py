"""People's decisions that `fix` cannot make, because the row has been edited since, or because they disagree."""

from collections.abc import Iterator, Sequence

import numpy as np

from casekit.corpus.keys import is_among
from casekit.corpus.stray_labels import NO_LABEL
from casekit.evidence.evidence import Evidence
from casekit.fixing.result import Unresolved
from casekit.store.log import Answer
from casekit.tables.names import fold

_TEXT_GONE = "its text has been edited or deleted since"
_RELABELLED = "its label has been changed since"


def overtaken(evidence: Evidence) -> list[Unresolved]:
    """Answers follow texts, so one whose text has gone has no id."""
    people = evidence.people
    ours = [
        answer
        for answer in people.as_shown
        if answer.dataset_id in (None, evidence.corpus.dataset_id) and answer.who not in people.failed
    ]
    return [*_on_classes(evidence, ours), *_on_catch_alls(evidence, ours), *_disputed(evidence)] if ours else []


def _on_classes(evidence: Evidence, answers: Sequence[Answer]) -> Iterator[Unresolved]:
    """The confirmed rejections of labels that the file no longer has."""
    corpus = evidence.corpus
    people = evidence.people
    rows = np.flatnonzero(is_among(corpus.source_keys, [answer.text for answer in answers]))
    row_of = dict(zip(corpus.source_keys[rows].tolist(), rows.tolist(), strict=True))
    label_texts = corpus.labels.spread(corpus.source_keys)
    answered = np.isin(corpus.labels.row, rows)
    todays = set(zip(label_texts[answered].tolist(), corpus.labels.code[answered].tolist(), strict=True))
    then = dict.fromkeys((answer.text, k) for answer in answers for k in people.codes_of(_labels_then(answer)))
    if not (gone := [label for label in then if label not in todays]):
        return

    said = people.outcomes_in_force(*np.array(gone, dtype=np.int64).T)
    # A text needs nothing more if it has a label that people accept, or have decided on in its turn.
    in_turn = people.given_under_label(evidence.proxy_model.relabelled.labels)
    settled = set(label_texts[people.in_force.votes.supported | in_turn].tolist())
    for line in np.flatnonzero(said.votes.unsupported & said.confirmed).tolist():
        text, code = gone[line]
        label = corpus.rubric.names[code]
        best = said.votes.best[line]
        replaced = best >= 0 and not corpus.labels.several_a_row
        decision = f"it was to become {corpus.rubric.names[best]}" if replaced else "it was rejected"
        if text not in row_of:
            yield Unresolved("", label, f"{decision}, but {_TEXT_GONE}")
        elif replaced and text not in settled:
            yield Unresolved(corpus.texts["id"].iloc[row_of[text]], label, f"{decision}, but {_RELABELLED}")


def _on_catch_alls(evidence: Evidence, answers: Sequence[Answer]) -> Iterator[Unresolved]:
    """The moves out of a catch-all or an invalid code, for texts that the file no longer has."""
    last = {
        (answer.text, answer.label): answer.accepted
        for answer in answers
        if answer.label is not None and answer.shown and not evidence.people.codes_of([answer.label])
    }
    present = is_among([text for text, _ in last], evidence.corpus.source_keys)
    for ((_, label), chosen), is_present in zip(last.items(), present, strict=True):
        if chosen and not is_present and fold(label) not in map(fold, chosen):
            yield Unresolved("", label or NO_LABEL, f"it was to become {', '.join(chosen)}, but {_TEXT_GONE}")


def _disputed(evidence: Evidence) -> Iterator[Unresolved]:
    corpus = evidence.corpus
    for row, choices in evidence.people.disputed.items():
        names = " and ".join("|".join(corpus.destinations[k] for k in choice) or "no class" for choice in choices)
        why = f"reviewers are tied between {names}, so it is back in Sort"
        yield Unresolved(corpus.texts["id"].iloc[row], corpus.texts["label"].iloc[row] or NO_LABEL, why)


def _labels_then(answer: Answer) -> Sequence[str]:
    """Those that its row is known to have had. A decision speaks only of the row's labels and of what it accepts."""
    if answer.lineup:
        return answer.lineup.recorded
    if answer.label is None or answer.accepted is None:
        return []
    return [answer.label, *(name for name in answer.shown if name not in answer.accepted)]
