"""A bundle's file of answers: a store that has every answer and draw, and what the texts had shown.

Ranking and causes are worked out from the texts, which a bundle masks or leaves out. So their results are pinned.
"""

import json
from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from casekit.bundle.disguise import Disguise
from casekit.corpus.corpus import Corpus
from casekit.corpus.derived import hash_of
from casekit.errors import InputError
from casekit.files import content_hash
from casekit.judges.bundled import Bundled, keep_answers
from casekit.judges.repeated_sheets import given_on_the_page
from casekit.results.causes import looks_like_policy
from casekit.results.evidence import Evidence
from casekit.results.trend import changed_meanings
from casekit.store.design import save_design
from casekit.store.log import Answer
from casekit.store.store import Store

DATASET_ID = "corpus.yaml"
WORKING_COPIES = ".casekit"
_ABOUT = "bundle/about"
_PINNED = "bundle/pinned"
_OF_TEXTS_ALONE = ("source keys", "near-copies", "renumbered")  # the other pins depend on the answers too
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
    corrections = store.corrections()[::-1]
    keys = disguise.keys(correction.text for correction in corrections).tolist()
    record.add_corrections(own._replace(text=key) for own, key in zip(corrections, keys, strict=True))

    record.put(_PINNED, _pins(evidence) | {"source keys": disguise.keys(corpus.source_keys)})
    invalid_codes = {disguise.label(code): rows for code, rows in corpus.invalid_codes.items()}
    about = {
        "judges": [judge.model_dump() for judge in judges],
        "left out": {"dropped": corpus.dropped, "invalid_codes": invalid_codes},
        "data": _hash_of_lines(data),
        "answers": _answers_stamp(record),
    }
    record.put(_ABOUT, {"json": np.array(json.dumps(about))})


def _of_people(evidence: Evidence, disguise: Disguise) -> list[Answer]:
    """As they count here. A bundle cannot tell that a text had held its label, or has gained content since."""
    people = evidence.people
    corpus = evidence.corpus
    ours = set(corpus.source_keys.tolist())
    return [
        disguise.review(review)._replace(
            dataset_id=DATASET_ID
            if review.dataset_id == corpus.dataset_id
            else None
            if review.dataset_id is None
            else "another corpus",
            wording=_ANOTHER_WORDING if people.is_outdated(review) else None,
        )
        for review in people.as_shown
        if review.dataset_id in (None, corpus.dataset_id) or review.text in ours
    ]


def _bare(answers: Sequence[Answer], disguise: Disguise) -> list[Answer]:
    """Without a model's own words, which may quote the text."""
    keys = disguise.keys(answer.text for answer in answers).tolist()
    return [
        own._replace(text=key, step="page" if given_on_the_page(own) else own.step, question=None, raw="")
        for own, key in zip(answers, keys, strict=True)
    ]


def _pins(evidence: Evidence) -> dict[str, np.ndarray]:
    corpus = evidence.corpus
    model = evidence.model
    return {
        "near-copies": corpus.near_copies,
        "renumbered": changed_meanings(evidence),
        "log odds": corpus.pinned_or("log odds", lambda: evidence.witnesses.prior.log_odds),
        "p_wrong": model.p_wrong,
        "flags": model.flags,
        "contested": model.contested,
        "policy": looks_like_policy(evidence),
    }


def open_bundle(corpus: Corpus, folder: Path) -> tuple[Corpus, Store]:
    """The corpus with the bundle's judges, and a working copy of its answers. The file itself is never written to."""
    record = folder / str(corpus.config.bundle)
    if not record.is_file():
        raise InputError(f"{record} is missing. It has this bundle's answers.")
    inputs = [*corpus.inputs, record]
    with closing(Store(folder / WORKING_COPIES / content_hash(record), inputs)) as store:
        store.begin_as_copy_of(record)
        about = _about(store)
        pinned = store.get(_PINNED) or {}
    if [_hash_of_lines(path) for path, _ in corpus.origin.files] != [about["data"]]:
        raise InputError(
            f"The data is no longer that of {record}, whose answers go by row. Restore it or, to judge it anew, "
            "take `bundle` and `judges` out of corpus.yaml."
        )
    config = corpus.config.model_copy(update={"judges": [Bundled(**judge) for judge in about["judges"]]})
    return replace(
        corpus, config=config, inputs=inputs, pinned=pinned, dataset_id=DATASET_ID, **about["left out"]
    ), store


def with_valid_pins(corpus: Corpus, store: Store, only: Sequence[str]) -> Corpus:
    """With other judges or further answers than the bundle's, what depends on those is worked out anew."""
    if not corpus.pinned or (not only and _answers_stamp(store) == _about(store)["answers"]):
        return corpus
    return replace(corpus, pinned={name: corpus.pinned[name] for name in _OF_TEXTS_ALONE})


def stores_with_own_answers(folder: Path) -> Iterator[Path]:
    """The stores in a bundle's folder that are more than a working copy of its file of answers."""
    for path in sorted((folder / WORKING_COPIES).rglob("store.sqlite")):
        with closing(Store(path.parent)) as store:
            if not store.get(_ABOUT) or _answers_stamp(store) != _about(store)["answers"]:
                yield path


def _about(store: Store) -> dict[str, Any]:
    if not (arrays := store.get(_ABOUT)):
        raise InputError("`bundle` must name the file of answers that `casekit report --bundle` wrote.")
    return json.loads(str(arrays["json"]))


def _answers_stamp(store: Store) -> list[int]:
    return [*store.log.people_stamp(), len(store.draws("panel", DATASET_ID))]


def _hash_of_lines(path: Path) -> str:
    """Whatever git has made of the lines' ends."""
    return hash_of(np.frombuffer(path.read_bytes().replace(b"\r", b""), np.uint8))
