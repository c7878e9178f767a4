"""From a corpus's categories to drafted lines: what each is called, which of its texts are read, and what is shown."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from casekit.corpus.classes import Class
from casekit.corpus.corpus import Corpus
from casekit.corpus.keys import uniform
from casekit.corpus.mapping_file import SPLIT_MARK
from casekit.corpus.masking import mask
from casekit.corpus.non_classes import is_catch_all, no_answers
from casekit.corpus.rubric import Rubric
from casekit.display import plain
from casekit.judges.local.embedding import language_of
from casekit.judges.local.judge import Local
from casekit.judges.local.models import Apply
from casekit.mapping.draft import DRAFT, draft
from casekit.tables.names import NameIndex, fold
from casekit.tables.table import read_several

_TEXTS = 50  # of a category: enough to see a part of a sixth
_ALL_TEXTS = 10_000  # about two minutes. Many categories share them, down to `DRAFT.part_texts` each
_EXAMPLES = 3
_EXAMPLE_CHARS = 100
# To an embedding, "Teachers, except special education" is about special education.
_EXCEPTION = re.compile(r",? (except|excluding|excludes) [^:.()]*", re.IGNORECASE)
_GERMAN = "de"
_UMLAUTS = dict(zip("aouAOU", "äöüÄÖÜ", strict=True))


def drafted_lines(corpus: Corpus, old: Rubric | None, left_out: Sequence[str], apply: Apply) -> list[dict[str, Any]]:
    """A line for each of `corpus.categories` that has none, the least certain first.

    `old` is the list that the categories are from, and `left_out` names those that are known to be no classes.

    Columns:
        group: The category's group. A blank means every group.
        category: Your own category.
        rows: Its rows.
        class: Its class, `A|B` for a split, or blank to leave it out. Only this, `group` and `category` are read back.
        agree: The percentage of up to 50 of its texts in which the local judge accepts the drafted class.
        proposed: The drafted class, which stays as you edit. Where no class fitted, the nearest.
        examples: The starts of up to three of its texts, masked.
        title: If the category is a code, its title in the old list.
    """
    categories = corpus.categories
    entries = [_entry(name, old) for name in categories["category"]]
    # Spellings of one old class are read as one, in each group.
    keys = [(group, entry.name) for group, entry in zip(categories["group"], entries, strict=True)]
    unit, units = pd.factorize(pd.Series(keys))
    groups = pd.factorize(np.array([group for group, _ in units]))[0]
    sample = _sample(corpus, unit)
    parents = _parents(corpus, sample)
    names = [spoken(entries[i], parents.get(u, "")) for u, i in enumerate(np.unique(unit, return_index=True)[1])]

    judge = _local(corpus).matcher(corpus, apply, names)
    read = sample["text"]
    if judge.language.endswith(_GERMAN):
        names, read = _with_umlauts(pd.Series(names), read, groups, sample["unit"])
    result = draft(judge, names, groups, read.tolist(), sample["unit"].to_numpy())

    rubric = corpus.rubric
    same_name = _by_title(rubric)
    is_left_out = NameIndex((name, 0) for name in [*left_out, *no_answers(set(categories["category"]))])
    texts_of = sample.groupby("unit").indices
    examples = _examples(sample)
    lines = []
    for i in np.flatnonzero(~categories["matched"].to_numpy(bool)):
        category, entry, u = categories.iloc[i], entries[i], unit[i]
        classes = proposed = result.classes[u]
        certainty = result.lead[u] if len(classes) == 1 else 0
        if max(map(is_left_out.find, [category["category"], entry.name, entry.code or entry.name])) >= 0:
            classes, proposed, certainty = [], [], np.inf
        elif (k := same_name.find(entry.short_name)) >= 0:
            classes, proposed, certainty = [k], [k], np.inf
        elif is_catch_all(entry.short_name):
            classes, proposed, certainty = [], [], np.inf
        elif not classes and (names[u] or u in texts_of):
            proposed = [result.nearest[u]]
        agreeing = result.accepted[texts_of[u]][:, classes].sum(axis=1) > 0 if classes and u in texts_of else None
        line = {
            "group": category["group"],
            "category": category["category"],
            "rows": int(category["rows"]),
            "class": SPLIT_MARK.join(rubric.titles[k] for k in classes),
            "agree": None if agreeing is None else float(agreeing.mean()),
            "proposed": SPLIT_MARK.join(rubric.titles[k] for k in proposed),
            "examples": examples.get(u, ""),
            "title": "" if fold(entry.short_name) in fold(category["category"]) else entry.short_name,
        }
        lines.append((certainty, -line["rows"], i, line))
    return [line for *_, line in sorted(lines)]


def spoken(entry: Class, parent: str = "") -> str:
    """The words that a model is given for a category. A bare code has none."""
    if entry.bare:
        return ""
    if not entry.parent and not Class.model_construct(name=parent).bare:
        entry = entry.model_copy(update={"parent": parent})
    words = re.sub(r"(?<=[a-z])(?=[A-Z][a-z])", " ", entry.gloss)  # StreetLight
    words = _EXCEPTION.sub("", words)
    return words.capitalize() if words.isupper() else words


def _entry(category: str, old: Rubric | None) -> Class:
    """The old list's entry for it, with any title, parent and description."""
    position = old.find(category) if old else -1
    return old.classes[position] if old and position >= 0 else Class.model_construct(name=category)


def _by_title(rubric: Rubric) -> NameIndex:
    """Not by code: two lists use the same codes for different things."""
    uses = Counter(fold(item.short_name) for item in rubric.classes)
    return NameIndex((item.short_name, k) for k, item in enumerate(rubric.classes) if uses[fold(item.short_name)] == 1)


def _local(corpus: Corpus) -> Local:
    own = [judge for judge in corpus.config.judges if isinstance(judge, Local) and judge.local == "local"]
    return own[0] if own else Local(name="local", local="local")


def _sample(corpus: Corpus, unit: np.ndarray) -> pd.DataFrame:
    """The `row`, `unit` and `text` of a few distinct texts of each, in a random order that new rows do not change."""
    rows = np.flatnonzero(corpus.category_of >= 0)
    table = pd.DataFrame({"unit": unit[corpus.category_of[rows]], "key": corpus.gist_keys[rows]}, index=rows)
    table = table.drop_duplicates()
    table = table.iloc[np.argsort(uniform(table["key"].to_numpy(), "mapping", 0), kind="stable")]
    each = np.clip(_ALL_TEXTS // (unit.max() + 1), DRAFT.part_texts, _TEXTS)
    table = table.groupby("unit").head(each)
    return table.assign(text=corpus.gists.iloc[table.index].array).reset_index(names="row")


def _parents(corpus: Corpus, sample: pd.DataFrame) -> dict[int, str]:
    """By unit, the parent that the data most often gives it."""
    column = corpus.config.columns.parent
    if not column or not corpus.origin.files:
        return {}
    cells = read_several(corpus.origin.files, [column])[0][column].iloc[corpus.position[sample["row"]]]
    return cells.groupby(sample["unit"].to_numpy()).agg(lambda own: own.mode()[0].strip()).to_dict()


def _with_umlauts(
    names: pd.Series, texts: pd.Series, groups: np.ndarray, unit: pd.Series
) -> tuple[list[str], pd.Series]:
    """Some German systems export `Muell` for `Müll`, and the model does not know such words."""

    def restored(words: pd.Series) -> pd.Series:
        return words.map(lambda text: re.sub(r"(?<![aeqAEQ])([aouAOU])e", lambda match: _UMLAUTS[match[1]], text))

    for group, own in texts.groupby(groups[unit]):
        if language_of(own.tolist()) == _GERMAN:
            if not own.str.contains("[äöü]").any():
                texts = texts.mask(groups[unit] == group, restored(own))
            if not names[groups == group].str.contains("[äöü]").any():
                names = names.mask(groups == group, restored(names))
    return names.tolist(), texts


def _examples(sample: pd.DataFrame) -> dict[int, str]:
    """Masked before they are cut, since half a telephone number is not recognised."""
    shown = sample.groupby("unit").head(_EXAMPLES)
    texts = [plain(" ".join(text.split())) for text in mask(shown["text"].astype("str"))]
    starts = [text if len(text) <= _EXAMPLE_CHARS else text[: _EXAMPLE_CHARS - 1] + "…" for text in texts]
    return shown.assign(text=starts).groupby("unit")["text"].agg(" • ".join).to_dict()
