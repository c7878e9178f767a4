"""Getting to a corpus.yaml: from a table with `init`, or from an adapter's download with `fetch`."""

import os
from collections.abc import Callable, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from casekit.corpus.adapter import find_adapter, guarded
from casekit.corpus.classes import Class
from casekit.corpus.cleaning.stripping import cleaned, find_leaks
from casekit.corpus.config import Config, Strip
from casekit.corpus.corpus import Corpus
from casekit.corpus.labels import UnknownLabels
from casekit.corpus.load import load_corpus
from casekit.corpus.non_classes import is_catch_all, no_answers
from casekit.corpus.yaml_editing import with_entries, with_items
from casekit.corpus.yamlfile import read_yaml, validate
from casekit.errors import InputError, counted, listed, quoted
from casekit.evidence.headline import invalid_codes
from casekit.evidence.sentences import invalid_code_lines
from casekit.files import whole_file
from casekit.init.account import Account, account_of, export_line
from casekit.init.exports import added_exports, lists_differ, propose_exports
from casekit.init.notes import leak_notes, may_be_no_classes, proposal_notes
from casekit.init.propose import Proposal, propose, read_book
from casekit.init.template import starter_yaml, strip_yaml
from casekit.judges.hosted.settings import HostedSettings
from casekit.shell import argument
from casekit.store.kept_strip import found_strip
from casekit.store.store import Store
from casekit.tables.decoding import open_text
from casekit.tables.names import fold_codes, twin_spellings, unify
from casekit.tables.table import data_files
from casekit.tables.writing import write_yaml

_MAX_CODES_ASKED = 30  # bare codes; for more, a codebook is quicker


@dataclass(frozen=True)
class Written:
    """The corpus.yaml that was written, and what to tell the user about it."""

    path: str
    """The corpus file."""
    summary: list[str]
    """The lines that are printed."""
    notes: list[str]
    """Warnings and advice, as sentences."""
    read: Account | None = None
    """What `init` read. Null from `fetch` and `init --update`."""


def init(
    data: Path | str | Sequence[Path | str],
    path: Path | str = "corpus.yaml",
    columns: Mapping[str, str | Sequence[str]] | None = None,
    rules: str | None = None,
    force: bool = False,
    describe: Callable[[str], str] | None = None,
    codebook: Path | str | None = None,
) -> Written:
    """Write a corpus.yaml for a table, guessing its columns and classes.

    Args:
        data: A file, a pattern such as "2024-*.csv", or several of them. Where their columns differ, each file's
            are guessed, and it is a group.
        path: Where to write.
        columns: Columns that need no guess, by role: text, label, codings, parent, id, ticket, group, coder or weight.
        rules: The name of built-in rules that map the labels to their rubric's classes.
        force: Replace `path` if it exists.
        describe: Called with each label that is a bare code; returns its description.
        codebook: A classification as it is published, which gives the classes and their levels.

    Example:
        written = casekit.init("requests.csv", columns={"label": "category"})
        study = casekit.load(written.path)
    """
    sources = [*map(Path, [data] if isinstance(data, Path | str) else data)]
    path = Path(path)
    if path.exists() and not force:
        raise InputError(
            f"{path} exists. Add --update to take in new categories, --force to replace it, or -o to write elsewhere."
        )
    files = data_files(map(str, sources), Path())
    if rules and codebook:
        raise InputError("Built-in rules lead to their own classes, so give --rules or --codebook, not both.")
    book = read_book(Path(codebook)) if codebook else None
    proposal = propose_exports(files, columns or {}, rules, book) or propose(files, columns or {}, rules, book)
    sources = [export.path for export in proposal.exports] or sources
    if codebook:
        proposal.rubric = _relative_name(path, Path(codebook))
    bare_codes = [name for name in proposal.classes if validate(Class, {"name": name}, str(files[0])).bare]
    if describe and len(bare_codes) <= _MAX_CODES_ASKED:
        for name in bare_codes:
            proposal.classes[name].description = describe(name)
    with whole_file(path, files) as scratch:
        scratch.write_text(starter_yaml(proposal, [_relative_name(path, name) for name in sources]), encoding="utf-8")
        corpus = load_corpus(read_yaml(scratch), path.parent, path)  # never leave a file that does not load
        patterns = find_leaks(corpus, Strip())
        with scratch.open("a", encoding="utf-8") as file:
            file.write(strip_yaml(corpus, patterns))
        corpus = cleaned(corpus, Strip(patterns=patterns))
    account = account_of(proposal, corpus)
    notes = proposal_notes(proposal, corpus, bare_codes) + leak_notes(corpus, patterns)
    return Written(str(path), _summary(proposal, corpus, account, path), notes, account)


def _summary(proposal: Proposal, corpus: Corpus, account: Account, path: Path) -> list[str]:
    rows = counted(len(corpus), "coding" if corpus.config.columns.codings else "row")
    if not len(corpus):
        rows = counted(len(corpus.texts), "row that needs", "rows that need") + " a class"
    return [
        f"Wrote {path}: {rows}, {len(corpus.rubric.classes):,} classes.",
        *([f"The {proposal.adapter} adapter knows this file."] if proposal.adapter else []),
        *account.lines(),
        *map(export_line, proposal.exports),
        *_about_the_codebook(proposal, corpus),
        _next_step(path, corpus),
    ]


def _next_step(path: Path, corpus: Corpus) -> str:
    name = "" if path == Path("corpus.yaml") else f" {argument(path)}"
    if lists_differ(corpus):
        return (
            f"The files have different categories. Next: casekit map{name} --to CLASSES -o FOLDER, where CLASSES is "
            "the one list to put them under: a built-in one, a file or a codebook."
        )
    return f"Next: casekit judge{name}"


def _about_the_codebook(proposal: Proposal, corpus: Corpus) -> list[str]:
    if not proposal.codebook:
        return []
    rubric = corpus.rubric
    line = "In the codebook: " + ", ".join(f"{role} is {quoted(name)}" for role, name in proposal.codebook.items())
    sizes = [f"{level.max() + 1:,}" for level in rubric.levels]
    return [f"{line}. Its levels have {', '.join(sizes)} and {len(rubric.classes):,} codes." if sizes else f"{line}."]


def update(path: Path | str = "corpus.yaml", data: Sequence[Path | str] = ()) -> Written:
    """Add files to a corpus.yaml, and then each new label as a class, a spelling or a catch-all.

    Args:
        path: The corpus.yaml. Its comments and layout stay.
        data: Files or patterns to add to its `data`, unless it reads them already.

    Example:
        print(casekit.update("corpus.yaml", ["february.csv"]).summary)
    """
    path = Path(path)
    if not path.exists():
        raise InputError(f"{path} does not exist. If your settings have another name, give it with -o FILE.")
    config = validate(Config, read_yaml(path), str(path))
    with open_text(path) as stream:
        text = before = stream.read()
    old_files = _resolved(config.data_names, path.parent)
    new_files = [Path(name) for name in data if _resolved([str(name)], Path()) - old_files]
    exports = added_exports(config, path.parent, new_files)
    names = [_relative_name(path, name) for name in [export.path for export in exports] or new_files]
    entries = [{"file": name} | export.entry for name, export in zip(names, exports, strict=False)]
    text = with_items(text, "data", entries or names)
    added: dict[str, dict[str, str | None]] = {}
    with whole_file(path) as scratch:
        scratch.write_bytes(text.encode())
        try:
            load_corpus(read_yaml(scratch), path.parent, path)
        except UnknownLabels as unknown:
            if unknown.rubric.codebook:
                raise
            added = _entries_by_key(unknown, config)
        for key, new in added.items():
            text = with_entries(text, key, new)
        scratch.write_bytes(text.encode())
        corpus = load_corpus(read_yaml(scratch), path.parent, path)
        with closing(Store(path.parent / ".casekit", corpus.inputs)) as store:
            clean = cleaned(corpus, found_strip(corpus, store))
        patterns = [] if "strip" in read_yaml(scratch) else clean.strip.patterns
        if patterns:
            text += strip_yaml(corpus, patterns).replace("\n", "\r\n" if "\r\n" in text else "\n")
        scratch.write_bytes(text.encode())
    summary = [*map(export_line, exports)]
    summary += [f"Added to `{key}`: {listed(new, 20)}." for key, new in added.items() if new]
    state = "Updated" if text != before else "Nothing is new in"
    summary += [f"{state} {path}: {len(clean):,} rows, {len(corpus.rubric.classes):,} classes."]
    notes = [note for export in exports for note in export.notes]
    notes += may_be_no_classes(corpus, added.get("classes", {}))
    if added.get("classes") and any(isinstance(judge, HostedSettings) for judge in corpus.config.judges):
        notes.append("Hosted judges' replies still count, but did not see the new class. `judge --afresh` asks again.")
    return Written(
        str(path),
        [*summary, _next_step(path, corpus)],
        notes + invalid_code_lines(invalid_codes(corpus)) + leak_notes(clean, patterns),
    )


def _resolved(patterns: Sequence[str], folder: Path) -> set[Path]:
    return {file.resolve() for file in data_files(patterns, folder)}


def _entries_by_key(unknown: UnknownLabels, config: Config) -> dict[str, dict[str, str | None]]:
    """Each new label under its key: a catch-all, another spelling of a class, or a class."""
    labels = unify(fold_codes(unknown.labels)).value_counts().index
    other_spellings = twin_spellings(labels.tolist()).same
    by_key: dict[str, dict[str, str | None]] = {"classes": {}, "mapping": {}, "exclude": {}, "missing": {}}
    missing = no_answers([*labels, *config.missing])
    for name in labels:
        if name in missing:
            by_key["missing"][name] = None
        elif is_catch_all(name) and not config.columns.parent:
            by_key["exclude"][name] = None
        elif name in other_spellings:
            by_key["mapping"][name] = other_spellings[name]
        else:
            by_key["classes"][name] = None
    in_another_file = {"classes": config.classes is None, "mapping": isinstance(config.mapping, str)}
    for key in (key for key, entries in by_key.items() if entries and in_another_file.get(key)):
        file = config.mapping if key == "mapping" else config.rubric.file if config.rubric else config.adapter
        raise InputError(
            f"The {key} are in {file}, which --update does not edit. Add there: {listed(by_key[key], 20)}."
        )
    return by_key


def _relative_name(path: Path, data: Path) -> str:
    """How the corpus.yaml at `path` names that file."""
    if data.is_absolute() and not data.is_relative_to(path.parent.absolute()):
        return str(data)
    return Path(os.path.relpath(data.parent.resolve() / data.name, path.parent.resolve())).as_posix()


def fetch(name: str, path: Path | str = "corpus.yaml", options: Mapping[str, Any] | None = None) -> Written:
    """Download an adapter's data, and write a corpus.yaml for it if there is none.

    Args:
        name: An installed adapter, or the path of a Python file.
        path: The corpus.yaml. If it exists, its options are used.
        options: The adapter's options, which override those in `path`.

    Example:
        casekit.fetch("mc311", "cities/corpus.yaml", {"path": "downloads"})
    """
    path = Path(path)
    saved_options: dict[str, Any] = {}
    if path.exists():
        config = validate(Config, read_yaml(path), str(path))
        if (config.adapter or "").lower() != name.lower():
            raise InputError(
                f"{path} is not for adapter {quoted(name)}. Name a new file: casekit fetch {name} NEW/corpus.yaml"
            )
        saved_options = config.options
    adapter = find_adapter(name, path.parent)
    if not hasattr(adapter, "fetch"):
        raise InputError(f"Adapter {quoted(name)} does not download anything. Give it your file in corpus.yaml.")
    with guarded(name):
        load_options = adapter.fetch(saved_options | dict(options or {}), path.parent)
    if not path.exists():
        write_yaml({path: {"adapter": name, "options": load_options}})
    return Written(str(path), [f"Fetched the data for {path}. Next: casekit judge {argument(path)}"], [])
