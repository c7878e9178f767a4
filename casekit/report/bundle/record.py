"""A bundle's file of answers: a store that has every answer and draw, and what the texts had shown."""

import json
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from casekit.evidence.bundled import ABOUT, DATASET_ID, PINNED, answers_stamp, hash_of_lines, pins_of, pins_of_mapping
from casekit.evidence.evidence import Evidence
from casekit.judges.bundled import Bundled, keep_answers
from casekit.judges.repeated_sheets import given_on_the_page
from casekit.report.bundle.disguise import Disguise
from casekit.store.design import save_design
from casekit.store.log import Answer
from casekit.store.store import Store

_ANOTHER_WORDING = "0"  # the key of no text


def write_record(
    record: Store, evidence: Evidence, store: Store, judges: Sequence[Bundled], disguise: Disguise, data: Path
) -> None:
    """Into the empty `record`, from the corpus's own `store`. `data` is the bundle's table."""
    corpus = evidence.corpus
    for answers in evidence.panel.by_row:
        if answers.name in {judge.name for judge in judges}:
            keep_answers(answers, record)
    by_models = [answer._replace(wording=None) for own in evidence.panel.logged.values() for answer in own.values()]
    record.log.append(_bare(by_models + _of_people(evidence, disguise), disguise))
    for design in disguise.designs:
        save_design(disguise.design(design), DATASET_ID, record)
    corrections = [change for change in store.corrections()[::-1] if not change.by_model]  # the table marks those
    keys = disguise.keys(correction.text for correction in corrections).tolist()
    record.add_corrections(own._replace(text=key) for own, key in zip(corrections, keys, strict=True))

    pins = pins_of(evidence) | pins_of_mapping(evidence, disguise.line)
    record.put(PINNED, pins | {"source keys": disguise.keys(corpus.source_keys)})
    invalid_codes = {disguise.label(code): rows for code, rows in corpus.invalid_codes.items()}
    about = {
        "judges": [judge.model_dump() for judge in judges],
        "left out": {"dropped": corpus.dropped, "invalid_codes": invalid_codes},
        "data": hash_of_lines(data),
        "answers": answers_stamp(record),
    }
    record.put(ABOUT, {"json": np.array(json.dumps(about))})


def _of_people(evidence: Evidence, disguise: Disguise) -> list[Answer]:
    """As they count here. A bundle cannot tell that a text had held its label, or has gained content since."""
    people = evidence.people
    corpus = evidence.corpus
    ids = {None: None, corpus.dataset_id: DATASET_ID}
    ours = set(corpus.source_keys.tolist())
    return [
        disguise.review(review)._replace(
            dataset_id=ids.get(review.dataset_id, "another corpus"),
            wording=_ANOTHER_WORDING if people.is_outdated(review) else None,
        )
        for review in people.as_shown
        if review.dataset_id in ids or review.text in ours
    ]


def _bare(answers: Sequence[Answer], disguise: Disguise) -> list[Answer]:
    """Without a model's own words, which may quote the text."""
    keys = disguise.keys(answer.text for answer in answers).tolist()
    return [
        own._replace(text=key, step="page" if given_on_the_page(own) else own.step, question=None, raw="")
        for own, key in zip(answers, keys, strict=True)
    ]
