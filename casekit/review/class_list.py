"""Changing the class list from the page. The user's files keep their comments and layout."""

from pathlib import Path
from typing import NamedTuple

from casekit.corpus.corpus import Corpus
from casekit.corpus.labels import UnknownLabels
from casekit.corpus.load import load_corpus, load_rubric
from casekit.corpus.yaml_editing import Entries, with_entries
from casekit.corpus.yamlfile import read_yaml
from casekit.errors import CasekitError, InputError
from casekit.files import whole_file
from casekit.tables.decoding import open_text
from casekit.tables.names import fold


class ClassToAdd(NamedTuple):
    name: str
    description: str = ""
    parent: str = ""
    code: str = ""


def why_fixed(corpus: Corpus, settings_file: Path | None) -> str | None:
    """Why no class can be added from the page, if none can."""
    config = corpus.config
    if not settings_file:
        return "The categories were given by a program, so a new one has to be added there."
    if config.pred_probs is not None:
        return "A model's predictions (`pred_probs`) depend on the list of categories, so none can be added here."
    if not _file_with_classes(corpus, settings_file):
        source = config.rubric.file if config.rubric else config.adapter
        return f"The categories come from {source}, so a new one has to be added there."
    return None


def add_class(corpus: Corpus, settings_file: Path | None, new: ClassToAdd) -> ClassToAdd:
    """Returns it as it was written."""
    file = settings_file and _file_with_classes(corpus, settings_file)
    if (refusal := why_fixed(corpus, settings_file)) or not (file and settings_file):
        raise InputError(refusal)
    new = ClassToAdd(*(" ".join(field.split()) for field in new))
    _check(corpus, new)
    details = {key: value for key, value in new._asdict().items() if value and key != "name"}
    value = details if new.parent or new.code else new.description
    _add_entries(file, "classes", {new.name: value}, settings_file)
    return new


def add_mapping(corpus: Corpus, settings_file: Path | None, old: str, new: str) -> None:
    if not settings_file:
        raise InputError(f"That cannot be saved from here. Add it to the `mapping`: {old}: {new}")
    settings = read_yaml(settings_file)
    key = "renamed" if isinstance(settings.get("mapping"), str) or corpus.config.renamed else "mapping"
    own = settings.get(key) or {}
    # The one in corpus.yaml replaces a rubric's or an adapter's, so it must repeat that.
    inherited = {}
    if key == "mapping" and not own:
        inherited = load_rubric(corpus.config, settings_file.parent, str(settings_file), []).mapping
    old = next((name for name in own or inherited if fold(name) == fold(old)), old)
    _add_entries(settings_file, key, {**inherited, old: new}, settings_file)


def _check(corpus: Corpus, new: ClassToAdd) -> None:
    taken = set(map(fold, [*corpus.catch_all_names, *corpus.config.missing]))
    for text in filter(None, [new.name, new.code]):
        if corpus.rubric.find(text) >= 0 or fold(text) in taken:
            raise InputError(f"There is a category “{text}” already.")
        if text[0] in "=+-@":
            raise InputError(f"A spreadsheet would take “{text}” for a formula. Start it with a letter or a digit.")
        for mark in filter(None, ["|", corpus.config.separator]):
            if mark in text:
                raise InputError(f"“{mark}” stands between several categories, so it cannot be part of one.")
    if not fold(new.name):
        raise InputError("A category needs a name.")


def _file_with_classes(corpus: Corpus, settings_file: Path) -> Path | None:
    """corpus.yaml, or a rubric of the user's own. A codebook is somebody else's to change."""
    files = [settings_file]
    if corpus.config.rubric and not corpus.rubric.codebook:
        files.append(settings_file.parent / corpus.config.rubric.file)
    return next((file for file in files if file.is_file() and "classes" in read_yaml(file)), None)


def _add_entries(file: Path, key: str, entries: Entries, settings_file: Path) -> None:
    """If the corpus no longer loads with them, the file is put back."""
    before = file.read_bytes()
    with open_text(file) as stream:
        text = stream.read()
    _write(file, with_entries(text, key, entries).encode())
    try:
        load_corpus(read_yaml(settings_file), settings_file.parent, settings_file)
    except UnknownLabels:
        pass  # which an entry cannot cause: another class has gone too, and is asked about next
    except CasekitError as error:
        _write(file, before)
        raise InputError(f"Nothing was changed. {error}") from error


def _write(file: Path, content: bytes) -> None:
    with whole_file(file.resolve()) as scratch:
        scratch.write_bytes(content)
