"""A bundle as a corpus. What was worked out from its texts, now masked or gone, is pinned and enters here."""

import json
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, field, fields
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from casekit.corpus.corpus import Corpus
from casekit.corpus.derived import hash_of
from casekit.corpus.indices import ByRow, ByText
from casekit.errors import InputError
from casekit.evidence.category_lines import Line, Readings
from casekit.evidence.evidence import Evidence
from casekit.evidence.house_rules import Rulings
from casekit.files import content_hash
from casekit.judges.bundled import Bundled
from casekit.store.store import Store

DATASET_ID = "corpus.yaml"
WORKING_COPIES = ".casekit"
ABOUT = "bundle/about"
PINNED = "bundle/pinned"


def pins_of(evidence: Evidence) -> dict[str, np.ndarray]:
    return {
        "near-copies": evidence.corpus.near_copies,
        "renumbered": evidence.renumbered,
        "log odds": evidence.prior_log_odds,
        "p_wrong": evidence.model.p_wrong,
        "flags": evidence.model.flags,
        "contested": evidence.model.contested,
        "policy": evidence.policy,
        **{f"rules' {name}": values for name, values in evidence.rulings._asdict().items()},
    }


def pins_of_mapping(evidence: Evidence, public: Callable[[Line], Line]) -> dict[str, np.ndarray]:
    """A bundle's table has each row's class, but not the mapping that gave it."""
    categories = evidence.category_lines
    if not categories.lines:
        return {}
    return {
        "lines": np.array(json.dumps([*map(public, categories.lines)], default=int)),
        "line of text": categories.of_text,
        "local log odds": evidence.local_log_odds,
        **{f"lines' {name}": values for name, values in categories.readings._asdict().items()},
    }


@dataclass(frozen=True)
class _PinnedCorpus(Corpus):
    pins: Mapping[str, np.ndarray] = field(default_factory=dict)

    @cached_property
    def source_keys(self) -> ByText:
        return self.pins["source keys"]  # masking may have made two texts alike

    @cached_property
    def near_copies(self) -> ByRow:
        return self.pins["near-copies"]


def with_pins(evidence: Evidence, store: Store, only: Sequence[str]) -> Evidence:
    """With other judges or further answers than the bundle's, what depends on those is worked out anew."""
    if not isinstance(evidence.corpus, _PinnedCorpus):
        return evidence
    pins = evidence.corpus.pins
    _pin(evidence, renumbered=pins["renumbered"])
    if "lines" in pins:
        lines = [Line(*line) for line in json.loads(str(pins["lines"]))]
        table = [line._replace(classes=tuple(line.classes)) for line in lines], pins["line of text"]
        readings = Readings(*(pins[f"lines' {name}"] for name in Readings._fields))
        _pin(evidence.category_lines, table=table, readings=readings)
        _pin(evidence, local_log_odds=pins["local log odds"])
    if not only and answers_stamp(store) == _about(store)["answers"]:
        _pin(evidence, prior_log_odds=pins["log odds"], policy=pins["policy"], policy_of_all=pins["policy"])
        if "rules' covered" in pins:
            _pin(evidence, rulings=Rulings(*(pins[f"rules' {name}"] for name in Rulings._fields)))
        _pin(evidence.model, p_wrong=pins["p_wrong"], flags=pins["flags"], contested=pins["contested"])
        _pin(evidence.model, p_wrong_of_rejected=pins["p_wrong"][evidence.answered.rejected_by_panel])
    return evidence


def _pin(owner: object, **values: object) -> None:
    """A cached property that has its value is never worked out."""
    vars(owner).update(values)


def open_bundle(corpus: Corpus, folder: Path) -> tuple[Corpus, Store]:
    """The corpus with the bundle's judges, and a working copy of its answers. The file itself is never written to."""
    record = folder / str(corpus.config.bundle)
    if not record.is_file():
        raise InputError(f"{record} is missing. It has this bundle's answers.")
    inputs = [*corpus.inputs, record]
    with closing(Store(folder / WORKING_COPIES / content_hash(record), inputs)) as store:
        store.begin_as_copy_of(record)
        about = _about(store)
        pins = store.get(PINNED) or {}
    if [hash_of_lines(path) for path, _ in corpus.origin.files] != [about["data"]]:
        raise InputError(
            f"The data is no longer that of {record}, whose answers go by row. Restore it or, to judge it anew, "
            "take `bundle` and `judges` out of corpus.yaml."
        )
    config = corpus.config.model_copy(update={"judges": [Bundled(**judge) for judge in about["judges"]]})
    as_read = {own.name: getattr(corpus, own.name) for own in fields(corpus) if own.init}
    as_bundled = {"config": config, "inputs": inputs, "dataset_id": DATASET_ID, **about["left out"]}
    return _PinnedCorpus(**as_read | as_bundled, pins=pins), store


def stores_with_own_answers(folder: Path) -> Iterator[Path]:
    """The stores in a bundle's folder that are more than a working copy of its file of answers."""
    for path in sorted((folder / WORKING_COPIES).rglob("store.sqlite")):
        with closing(Store(path.parent)) as store:
            if not store.get(ABOUT) or answers_stamp(store) != _about(store)["answers"]:
                yield path


def _about(store: Store) -> dict[str, Any]:
    if not (arrays := store.get(ABOUT)):
        raise InputError("`bundle` must name the file of answers that `casekit report --bundle` wrote.")
    return json.loads(str(arrays["json"]))


def answers_stamp(store: Store) -> list[int]:
    return [*store.log.people_stamp(), len(store.draws("panel", DATASET_ID))]


def hash_of_lines(path: Path) -> str:
    """Whatever git has made of the lines' ends."""
    return hash_of(np.frombuffer(path.read_bytes().replace(b"\r", b""), np.uint8))
