"""Getting to a corpus.yaml: from a table with `init`, or from an adapter's download with `fetch`."""

import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from casekit.corpus.adapter import find_adapter, guarded
from casekit.corpus.classes import Class
from casekit.corpus.cleaning.stripping import ONLY_THE_LABEL, cleaned, find_leaks
from casekit.corpus.config import Config, Strip
from casekit.corpus.corpus import Corpus
from casekit.corpus.labels import UnknownLabels
from casekit.corpus.load import OTHER_CODER, load_corpus
from casekit.corpus.periods import periods
from casekit.corpus.yaml_editing import with_entries
from casekit.corpus.yamlfile import read_yaml, validate
from casekit.errors import InputError, counted, listed, quoted
from casekit.evidence.headline import invalid_codes
from casekit.evidence.notes import repeated_codes
from casekit.evidence.sentences import invalid_code_lines
from casekit.files import whole_file
from casekit.init.non_classes import is_catch_all, may_be_no_class, no_answers
from casekit.init.propose import Proposal, propose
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
    summary: list[str]
    notes: list[str]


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
        data: A file, a pattern such as "2024-*.csv", or several of them.
        path: Where to write.
        columns: Columns that need no guess, by role: text, label, parent, id, group, coder or weight.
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
    proposal = propose(files, columns or {}, rules, Path(codebook) if codebook else None)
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
    notes = _notes(proposal, corpus, bare_codes) + _leaks(corpus, patterns)
    return Written(str(path), _summary(proposal, corpus, path), notes)


def _leaks(corpus: Corpus, patterns: list[str]) -> list[str]:
    if not patterns:
        return []
    notes = ["The texts hold their own label, which is taken out before they are judged. `strip` has an example."]
    if emptied := corpus.dropped.get(ONLY_THE_LABEL):
        notes.append(f"{emptied:,} of them say nothing else, so their rows are left out.")
    return notes


def _summary(proposal: Proposal, corpus: Corpus, path: Path) -> list[str]:
    across = [name for names in proposal.roles.across.values() for name in names]
    others = [
        f"{role} is {listed(across if across and role == 'label' else [name], 8)}"
        for role, name in proposal.roles.columns.items()
    ]
    roles = ", ".join([f"text is {listed(proposal.roles.text)}", *others])
    return [
        f"Wrote {path}: {len(corpus):,} rows, {len(corpus.rubric.classes):,} classes.",
        f"The {proposal.adapter} adapter knows this file." if proposal.adapter else f"Columns: {roles}.",
        *_about_the_codebook(proposal, corpus),
        _next_step(path),
    ]


def _next_step(path: Path) -> str:
    return "Next: casekit judge" if path == Path("corpus.yaml") else f"Next: casekit judge {argument(path)}"


def _about_the_codebook(proposal: Proposal, corpus: Corpus) -> list[str]:
    if not proposal.codebook:
        return []
    rubric = corpus.rubric
    line = "In the codebook: " + ", ".join(f"{role} is {quoted(name)}" for role, name in proposal.codebook.items())
    sizes = [f"{level.max() + 1:,}" for level in rubric.levels]
    return [f"{line}. Its levels have {', '.join(sizes)} and {len(rubric.classes):,} codes." if sizes else f"{line}."]


def _notes(proposal: Proposal, corpus: Corpus, bare_codes: list[str]) -> list[str]:
    """The guesses that the user may want to correct."""
    notes = []
    if proposal.roles.runners_up:
        notes.append(
            f"The label could also be {listed(proposal.roles.runners_up)}. To choose, add: --label COLUMN --force"
        )
    if proposal.format:
        notes.append(
            "The file is read with " + ", ".join(f"{key} {value!r}" for key, value in proposal.format.items()) + "."
        )
    if corpus.labels.several_a_row:
        notes.append(f"Some rows have several labels, {len(corpus.labels):,} in all. Each is checked on its own.")
    notes += repeated_codes(corpus) + invalid_code_lines(invalid_codes(corpus))
    if proposal.mapping and "ticks" not in proposal.roles.across:
        pairs = [f"{old} = {new}" for old, new in proposal.mapping.items()]
        notes.append(f"Taken for two spellings of one class, under `mapping`: {listed(pairs, 8)}.")
    if proposal.doubtful_twins:
        pairs = [f"{damaged} and {whole}" for damaged, whole in proposal.doubtful_twins]
        notes.append(
            f"These look like one code in two spellings: {listed(pairs, 8)}. If so, take the first of each out of "
            "`classes`, and it is read as the second."
        )
    if proposal.exclude:
        rows = counted(sum(proposal.exclude.values()), "row")
        notes.append(
            f"Left out as catch-alls, under `exclude`: {listed(proposal.exclude)} ({rows}). "
            "If one is a real class, move it to `classes`."
        )
    if proposal.missing:
        notes.append(f"Taken for no label, under `missing`: {listed(proposal.missing)}.")
    notes += _may_be_no_classes(corpus, corpus.rubric.names)
    if problem := periods(corpus).problem:
        notes.append(problem)
    if further := corpus.dropped.get(OTHER_CODER):
        notes.append(
            f"Ids repeat, as with several coders, so {further:,} rows count only as votes for their id's label."
        )
    if coder := proposal.roles.offered.get("coder"):
        notes.append(f"To count each coding, and compare the coders, add: --coder {argument(coder)} --force")
    if weight := proposal.roles.offered.get("weight"):
        notes.append(
            f"{quoted(weight)} may be a survey weight, which the rate ignores. To use it, add: "
            f"--weight {argument(weight)} --force"
        )
    if proposal.recorded:
        notes.append(f"Taken as recorded judges: {listed(proposal.recorded)}.")
    if proposal.predictions:
        notes.append(f"Taken as a classifier's predictions: {listed(proposal.predictions)}.")
    if corpus.rubric.codebook and (headings := sorted(corpus.rubric.headings)):
        titles = [corpus.rubric.titles[k] for k in headings]
        notes.append(f"Some rows are filed under a heading, which then counts as a class: {listed(titles, 5)}.")
    for name in proposal.gold:
        option = "" if name.lower() == "gold" else f" --gold {argument(name)}"
        notes.append(
            f"{quoted(name)} looks like gold: people's right answers. To use them: `casekit review --in "
            f"{argument(corpus.origin.files[0][0])}{option}`, with `--random` if their rows are a simple random sample."
        )
    if proposal.fitting_rules:
        notes.append(
            f"The built-in {proposal.fitting_rules} rules suit these labels. To audit its shared classes instead "
            f"of your own, add: --rules {proposal.fitting_rules} --force"
        )
    if undescribed := [name for name in bare_codes if not proposal.classes[name].description]:
        notes.append(
            f"These labels are bare codes: {listed(undescribed, 8)}. Describe each under `classes`, "
            "or add: --codebook FILE --force"
        )
    return notes


def _may_be_no_classes(corpus: Corpus, names: Iterable[str]) -> list[str]:
    """Of those that some row has."""
    rubric = corpus.rubric
    doubtful = [name for name in names if may_be_no_class(name) and not rubric.classes[rubric.find(name)].parent]
    if not (doubtful := [name for name in doubtful if rubric.find(name) in corpus.labels.code]):
        return []
    return [
        f"Kept as classes, though they may be none: {listed(doubtful, 8)}. If one is a catch-all, move it to "
        "`exclude`, and if it stands for no label, to `missing`."
    ]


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
    old_files = _resolved(config.data, path.parent)
    new_files = [Path(name) for name in data if _resolved([str(name)], Path()) - old_files]
    text = with_entries(text, "data", dict.fromkeys(_relative_name(path, name) for name in new_files))
    added: dict[str, dict[str, str | None]] = {}
    with whole_file(path) as scratch:
        scratch.write_bytes(text.encode())
        try:
            load_corpus(read_yaml(scratch), path.parent, path)
        except UnknownLabels as unknown:
            if unknown.rubric.codebook:
                raise
            added = _entries_by_key(unknown, config)
        for key, entries in added.items():
            text = with_entries(text, key, entries)
        scratch.write_bytes(text.encode())
        corpus = load_corpus(read_yaml(scratch), path.parent, path)
        with closing(Store(path.parent / ".casekit", corpus.inputs)) as store:
            clean = cleaned(corpus, found_strip(corpus, store))
        patterns = [] if "strip" in read_yaml(scratch) else clean.strip.patterns
        if patterns:
            text += strip_yaml(corpus, patterns).replace("\n", "\r\n" if "\r\n" in text else "\n")
        scratch.write_bytes(text.encode())
    summary = [f"Added to `{key}`: {listed(entries, 20)}." for key, entries in added.items() if entries]
    state = "Updated" if text != before else "Nothing is new in"
    summary += [f"{state} {path}: {len(clean):,} rows, {len(corpus.rubric.classes):,} classes."]
    notes = _may_be_no_classes(corpus, added.get("classes", {}))
    if added.get("classes") and any(isinstance(judge, HostedSettings) for judge in corpus.config.judges):
        notes.append("Hosted judges' replies still count, but did not see the new class. `judge --afresh` asks again.")
    return Written(
        str(path),
        [*summary, _next_step(path)],
        notes + invalid_code_lines(invalid_codes(corpus)) + _leaks(clean, patterns),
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
