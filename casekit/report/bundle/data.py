"""A bundle's tables and settings: the corpus as it was audited, and who said what of each row."""

import json
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from casekit.corpus.classes import Class
from casekit.corpus.corpus import Column, Corpus, Status
from casekit.corpus.masking import mask, masked_apart
from casekit.corpus.periods import dates
from casekit.corpus.rubric import Rubric
from casekit.corpus.sets import known_names, recorded_labels
from casekit.corpus.stray_labels import public_mapping
from casekit.evidence.evidence import Evidence
from casekit.evidence.predictions import Models
from casekit.report.bundle.disguise import Disguise
from casekit.stats.answers import State
from casekit.stats.sets import class_lists
from casekit.tables.columns import FILE, PREVIOUS, SOURCE
from casekit.tables.names import fold_header


def public_rubric(rubric: Rubric, texts: bool) -> Rubric:
    """Descriptions and examples may be real texts, so they go the way of those."""
    entries = [*rubric.classes, *rubric.above]
    said = [rubric.domain, *(text for item in entries for text in (item.description, *item.examples))]
    shown = dict(zip(said, mask(pd.Series(said, dtype="str")) if texts else [""] * len(said), strict=True))

    def public(item: Class) -> Class:
        examples = [shown[example] for example in item.examples if texts]
        return item.model_copy(update={"description": shown[item.description], "examples": examples, "nli": None})

    classes = [*map(public, rubric.classes)]
    above = [*map(public, rubric.above)]
    domain = shown[rubric.domain]
    return Rubric(codebook=rubric.codebook, domain=domain, classes=classes, above=above, mapping=public_mapping(rubric))


def rubric_settings(rubric: Rubric) -> dict[str, Any]:
    def entry(item: Class) -> dict[str, Any]:
        fields = item.model_dump(exclude_defaults=True) | {"parent_code": item.parent_code}
        return {key: value for key, value in fields.items() if value}

    entries = {"classes": [*map(entry, rubric.classes)], "above": [*map(entry, rubric.above)]}
    return {"codebook": rubric.codebook, "domain": rubric.domain, **entries, "mapping": rubric.mapping}


class Data:
    """`table` has a line for each of `corpus.texts`. `settings` are the keys of corpus.yaml that read it."""

    def __init__(
        self, corpus: Corpus, models: Models, columns: Mapping[str, Column], disguise: Disguise, texts: bool
    ) -> None:
        self._corpus = corpus
        self._public = disguise.label
        self.table = pd.DataFrame(index=corpus.texts.index)
        rows = corpus.texts
        named = corpus.config.columns

        # These keep their headers, so that `--by` finds them.
        by_role = {role: rows[role].map(new) for role, new in disguise.facets.items() if role in rows}
        by_role |= {role: rows[role] for role in ("split", "weight") if role in rows}
        if "coder" in rows:
            by_role["coder"] = rows["coder"].map(disguise.coders)
        if (days := dates(corpus)).notna().any():
            by_role["time"] = days.dt.strftime("%Y-%m-%d")
        headers = {role: getattr(named, role) or role for role in by_role}
        taken = {*map(fold_header, [*headers.values(), *named.labels, *named.text])}

        roles = {
            "id": self._add("id", row_ids(corpus)),
            "text": self._add("text", mask(rows["text"]) if texts else pd.Series(disguise.names(corpus.source_keys))),
            "label": self._add("label", self._labels()),
        }
        roles |= {role: self._add(headers[role], cells) for role, cells in by_role.items()}
        if texts and named.id:
            self._add("source id", mask(rows["id"]))
        for name, (codes, values) in columns.items():
            if fold_header(name) not in taken:
                self._add(name, pd.Series(np.array([*masked_apart(values).values()])[codes[corpus.labels.first]]))
        self._add_history()

        catch_alls = [*corpus.catch_all_names, *rows["label"][corpus.status == Status.CATCH_ALL]]
        self.settings = {
            "columns": roles,
            "separator": corpus.config.separator,
            "exclude": [*dict.fromkeys(map(self._public, catch_alls))],
            "predictions": [self._add(name, self._names(codes)) for name, codes in models.predicted.items()],
        }

    def _add(self, header: str, cells: pd.Series) -> str:
        while fold_header(header) in map(fold_header, self.table.columns):
            header += " 2"
        self.table[header] = cells
        return header

    def _labels(self) -> pd.Series:
        corpus = self._corpus
        excluded = corpus.texts["label"].iloc[corpus.needing_a_class].map(self._public)
        filled = corpus.filled_by_model[corpus.needing_a_class]
        excluded = excluded.mask(filled >= 0, np.array(corpus.rubric.names)[filled])
        if not corpus.labels.several_a_row:
            return pd.Series([*corpus.rows["label"], *excluded])
        sets = corpus.label_table["label"].groupby(corpus.labels.row).agg(list)
        cells = [json.dumps(names, ensure_ascii=False) for names in sets]
        return pd.Series([*cells, *excluded])

    def _names(self, codes: np.ndarray) -> pd.Series:
        names = self._corpus.rubric.names
        off_list = [f"(off the list {number})" for number in range(len(names), codes.max() + 1)]
        return pd.Series(np.array([*names, *off_list, ""])[codes])

    def _add_history(self) -> None:
        """Which file a row is from, and whether it was corrected."""
        corpus = self._corpus
        if "file" in corpus.texts:
            self.table[FILE] = corpus.texts["file"]
        if SOURCE in corpus.table:
            sources = corpus.table[SOURCE].str.strip().str.lower()
            self.table[SOURCE] = sources.where(sources.isin(["human", "panel"]), "")
        if PREVIOUS in corpus.table:
            cells = corpus.table[PREVIOUS]
            is_name = known_names(corpus.rubric, corpus.config)
            self.table[PREVIOUS] = cells.map({cell: self._previous(cell, is_name) for cell in cells.unique()})
        if (is_filled := corpus.filled_by_model >= 0).any():
            self.table.loc[is_filled, SOURCE] = "model"
            self.table.loc[is_filled, PREVIOUS] = corpus.texts["label"][is_filled].map(self._public)

    def _previous(self, cell: str, is_name: Callable[[str], bool]) -> str:
        """A label that was corrected is the likeliest of all to be stray."""
        labels = recorded_labels(cell.strip(), self._corpus.config.separator, is_name)
        public = [*map(self._public, labels)]
        if public == [*labels]:
            return cell
        return json.dumps(public, ensure_ascii=False) if public[1:] else public[0]


def row_ids(corpus: Corpus) -> pd.Series:
    return pd.Series(corpus.items + 1).astype("str")


def answers_table(evidence: Evidence, disguise: Disguise) -> pd.DataFrame:
    """For reading only: a line for each judge's answer on a row, and for each of people's."""
    corpus = evidence.corpus
    names = evidence.corpus.rubric.names
    parts = []
    ids = row_ids(corpus)
    for judge in evidence.panel.by_row:
        rows = np.flatnonzero(judge.asked[: len(corpus)])
        states = np.array([state.name.lower() for state in sorted(State)])[judge.state[rows]]
        accepted = class_lists(judge.accept[rows], names, ~judge.answered[rows])
        cells = {"who": judge.name, "kind": judge.kind, "state": states, "accepted": accepted}
        parts.append(pd.DataFrame({"id": ids.array[rows], **cells}))

    id_of = dict(zip(corpus.source_keys[::-1].tolist(), ids[::-1], strict=True))
    reviews = [disguise.review(review) for review in evidence.people.as_shown if review.text in id_of]
    lists = pa.array([review.accepted for review in reviews], pa.list_(pa.string()))
    by_people = {
        "id": [id_of[review.text] for review in reviews],
        "who": [review.who for review in reviews],
        "kind": ["person, blind" if review.label is None else "person, label in view" for review in reviews],
        "state": ["cannot tell" if review.accepted is None else "answered" for review in reviews],
        "reason": [review.reason for review in reviews],
    }
    parts.append(pd.DataFrame(by_people, dtype="str").assign(accepted=pd.arrays.ArrowExtensionArray(lists)))
    return pd.concat(parts, ignore_index=True)
