"""Changing the class list from the page. The user's files keep their comments and layout.

A name that goes is put under `mapping`, through which rows, rules, answers and paid replies find its successor.
"""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from casekit.corpus.config import Config
from casekit.corpus.corpus import Corpus
from casekit.corpus.labels import UnknownLabels
from casekit.corpus.load import load_corpus, load_rubric
from casekit.corpus.rubric import Rubric
from casekit.corpus.yaml_editing import with_entries
from casekit.corpus.yaml_entries import with_class_renamed, without_class
from casekit.corpus.yamlfile import read_yaml, validate
from casekit.errors import InputError, counted, listed
from casekit.review.settings_files import all_or_nothing, edit
from casekit.store.log import Answer
from casekit.tables.names import fold


class ClassToAdd(NamedTuple):
    name: str
    description: str = ""
    parent: str = ""
    code: str = ""


def why_fixed(corpus: Corpus, settings_file: Path | None) -> str | None:
    """Why the class list cannot be changed from the page, if it cannot."""
    config = corpus.config
    if not settings_file:
        return "The categories were given by a program, so they have to be changed there."
    if config.pred_probs is not None:
        return "A model's predictions (`pred_probs`) depend on the list of categories, so it cannot be changed here."
    if _file_with_classes(corpus, settings_file):
        return None
    source = config.rubric.file if config.rubric else config.adapter
    if corpus.rubric.codebook or (settings_file.parent / str(source)).is_file():
        return f"The categories come from {source}, so they have to be changed there."
    return f"The categories come from {source}, which is built in. To change them, list your own in corpus.yaml."


def not_listed(error: UnknownLabels) -> str:
    """For the page, which asks what each is. A cell that holds several labels needs a setting instead."""
    if "`separator" in str(error) or "`columns.parent`" in str(error):
        return str(error)
    labels = listed(error.labels.unique())
    return f"the data has labels that are not in the list ({labels}). The owner is asked about each, above the row."


def add_class(corpus: Corpus, settings_file: Path | None, new: ClassToAdd) -> ClassToAdd:
    """Returns it as it was written."""
    new = ClassToAdd(*(" ".join(field.split()) for field in new))
    details = {key: value for key, value in new._asdict().items() if value and key != "name"}
    value = details if new.parent or new.code else new.description
    with _changing(corpus, settings_file) as (file, settings_file):
        rubric = _rubric_now(corpus, settings_file)
        for text in [new.name, *filter(None, [new.code])]:
            _check(text, corpus, rubric)
        edit(file, lambda text: with_entries(text, "classes", {new.name: value}))
        _check_loads(settings_file)
    return new


def add_mapping(corpus: Corpus, settings_file: Path | None, old: str, new: str) -> None:
    if not settings_file:
        raise InputError(f"That cannot be saved from here. Add it to the `mapping`: {old}: {new}")
    with all_or_nothing(settings_file):
        _add_pair(corpus, settings_file, old, new)
        _check_loads(settings_file)


def rename_class(corpus: Corpus, settings_file: Path | None, old: str, new: str) -> None:
    new = " ".join(new.split())
    with _changing(corpus, settings_file) as (file, settings_file):
        before = _load(settings_file)
        k = _position(before, old)
        if before.rubric.find(new) != k or not fold(new):  # it may take an earlier name of its own
            _check(new, corpus, before.rubric)
        edit(file, lambda text: with_class_renamed(text, _place_in(file, before.rubric.names[k]), new))
        _hand_over(before, settings_file, k, new)


def remove_class(
    corpus: Corpus, settings_file: Path | None, name: str, into: str | None, answers: Sequence[Answer]
) -> None:
    """Its rows and people's `answers` go `into` another class. Without one, it must have neither."""
    with _changing(corpus, settings_file) as (file, settings_file):
        before = _load(settings_file)
        k = _position(before, name)
        if not into:
            _check_unused(before, k, answers)
        elif _position(before, into) == k:
            raise InputError("Choose two different categories.")
        edit(file, lambda text: without_class(text, _place_in(file, before.rubric.names[k])))
        _hand_over(before, settings_file, k, into and before.rubric.present_name(into))


@contextmanager
def _changing(corpus: Corpus, settings_file: Path | None) -> Iterator[tuple[Path, Path]]:
    """The file with the classes, and corpus.yaml. After an error, both are as they were."""
    file = settings_file and _file_with_classes(corpus, settings_file)
    if (refusal := why_fixed(corpus, settings_file)) or not (file and settings_file):
        raise InputError(refusal)
    with all_or_nothing(file, settings_file):
        yield file, settings_file


def _hand_over(before: Corpus, settings_file: Path, k: int, successor: str | None) -> None:
    """Lead each spelling of the class that has gone to its successor, and check that no other row has moved."""
    gone = before.rubric.classes[k]
    written = before.labels.written[before.labels.code == k].unique()
    for spelling in filter(None, [gone.name, gone.code, *written] if successor else []):
        if _rubric_now(before, settings_file).find(spelling) < 0:
            _add_pair(before, settings_file, spelling, str(successor))
    after = _load(settings_file)
    expected = [after.rubric.find(name) for name in before.rubric.names]
    expected[k] = after.rubric.find(successor) if successor else -1
    if moved := {(row, expected[code]) for row, code in _filed(before)} - _filed(after):
        raise InputError(f"{counted(len(moved), 'row')} would have come under the wrong category.")


def _filed(corpus: Corpus) -> set[tuple[int, int]]:
    return set(zip(corpus.position[corpus.labels.row].tolist(), corpus.labels.code.tolist(), strict=True))


def _add_pair(corpus: Corpus, settings_file: Path, old: str, new: str) -> None:
    settings = read_yaml(settings_file)
    key = "renamed" if isinstance(settings.get("mapping"), str) or settings.get("renamed") else "mapping"
    own = settings.get(key) or {}
    # The one in corpus.yaml replaces a rubric's or an adapter's, so it must repeat that.
    inherited = _rubric_now(corpus, settings_file).mapping if key == "mapping" and not own else {}
    old = next((name for name in own or inherited if fold(name) == fold(old)), old)
    edit(settings_file, lambda text: with_entries(text, key, {**inherited, old: new}))


def _check(text: str, corpus: Corpus, rubric: Rubric) -> None:
    """Whether it will do as a new name or code."""
    if not fold(text):
        raise InputError("A category needs a name.")
    if rubric.find(text) >= 0 and fold(today := rubric.present_name(text)) != fold(text):
        raise InputError(f"“{text}” stands for the category “{today}” already.")
    if rubric.find(text) >= 0 or fold(text) in map(fold, [*corpus.catch_all_names, *corpus.config.missing]):
        raise InputError(f"There is a category “{text}” already.")
    if text[0] in "=+-@":
        raise InputError(f"A spreadsheet would take “{text}” for a formula. Start it with a letter or a digit.")
    for mark in filter(None, ["|", corpus.config.separator]):
        if mark in text:
            raise InputError(f"“{mark}” stands between several categories, so it cannot be part of one.")


def _check_unused(corpus: Corpus, k: int, answers: Sequence[Answer]) -> None:
    rubric = corpus.rubric
    rows = corpus.labels.count_rows(corpus.labels.code == k) + int((corpus.filled_by_model == k).sum())
    chosen = sum(k in map(rubric.find, answer.accepted or ()) for answer in answers)
    uses = [counted(count, unit) for count, unit in [(rows, "row"), (chosen, "answer")] if count]
    if uses:
        raise InputError(f"“{rubric.names[k]}” has {' and '.join(uses)}. Choose where they go.")


def _position(corpus: Corpus, name: str) -> int:
    if (k := corpus.rubric.find(name)) < 0:
        raise InputError(f"“{name}” is not a category.")
    return k


def _place_in(file: Path, name: str) -> int:
    """Among the file's entries, which include headings."""
    names = validate(Rubric, {"classes": read_yaml(file)["classes"]}, str(file)).names
    if name not in names:
        raise InputError(f"“{name}” has no entry of its own in {file.name}. Give it one there, with its `parent`.")
    return names.index(name)


def _file_with_classes(corpus: Corpus, settings_file: Path) -> Path | None:
    """corpus.yaml, or a rubric of the user's own. A codebook is somebody else's to change."""
    files = [settings_file]
    if corpus.config.rubric and not corpus.rubric.codebook:
        files.append(settings_file.parent / corpus.config.rubric.file)
    return next((file for file in files if file.is_file() and "classes" in read_yaml(file)), None)


def _rubric_now(corpus: Corpus, settings_file: Path) -> Rubric:
    """As the files have it, even while the data has labels that it lacks."""
    stated = validate(Config, read_yaml(settings_file), str(settings_file))
    lists = {key: getattr(stated, key) for key in stated.model_fields_set & {"classes", "mapping", "renamed"}}
    return load_rubric(corpus.config.model_copy(update=lists), settings_file.parent, str(settings_file), [])


def _load(settings_file: Path) -> Corpus:
    return load_corpus(read_yaml(settings_file), settings_file.parent, settings_file)


def _check_loads(settings_file: Path) -> None:
    with suppress(UnknownLabels):  # which an entry cannot cause: another label is unknown too, and is asked about next
        _load(settings_file)
