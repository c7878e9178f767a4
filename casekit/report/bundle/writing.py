"""Writing a bundle's folder."""

import re
import shutil
from collections.abc import Mapping, Sequence
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

from casekit.corpus.corpus import Corpus
from casekit.errors import InputError
from casekit.evidence.bundled import DATASET_ID, WORKING_COPIES, stores_with_own_answers
from casekit.evidence.evidence import Evidence
from casekit.files import whole_file
from casekit.judges.bundled import Bundled
from casekit.judges.protocol import judges_of
from casekit.report.bundle.data import Data, answers_table, public_rubric, rubric_settings
from casekit.report.bundle.disguise import Disguise
from casekit.report.bundle.exports import exported
from casekit.report.bundle.methods import methods
from casekit.report.bundle.record import write_record
from casekit.report.contents import Report
from casekit.report.page import write_report
from casekit.store.store import Store
from casekit.tables.writing import write_table, write_yaml

_CONTENTS = "contents.txt"  # the files that were written, which are the only ones that a later bundle replaces
_HEADING = "Written by `casekit report --bundle`:"
_DATA = "data.csv"
_RUBRIC = "rubric.yaml"
_RECORD = "answers.sqlite"
_FORMAT = {"encoding": "utf-8", "delimiter": ",", "header": 1, "export": "none"}
_FOLDERS = re.compile(r"(?<![\w/])(?:[A-Za-z]:|~|\.\.?)?[/\\](?:[^,/\\]+[/\\])*")  # of a path, not of vendor/model


def check_folder(folder: Path, corpus: Corpus) -> None:
    if any(path.resolve().is_relative_to(folder.resolve()) for path in corpus.inputs if path.is_file()):
        raise InputError(f"{folder} holds this corpus's own files. Name another folder for the bundle.")
    if folder.exists() and not (folder.is_dir() and (_earlier_files(folder) or not _visible_files(folder))):
        raise InputError(f"{folder} exists, and is no earlier bundle. Name a new or empty folder.")
    for path in stores_with_own_answers(folder):
        raise InputError(f"{path} has answers that were given there, which would be lost. Name a new or empty folder.")


def write_bundle(folder: Path, report: Report, store: Store, inputs: Sequence[Path]) -> None:
    """Nothing in `folder` changes until all of the new bundle has been made."""
    request = report.request
    evidence = request.evidence
    corpus = evidence.corpus
    disguise = Disguise(evidence, request.texts)
    rubric = public_rubric(corpus.rubric, request.texts)
    judges = _judges(evidence, replace(corpus, rubric=rubric), request.descriptions, store)
    data = Data(corpus, request.models, request.columns, disguise, request.texts)
    settings: dict[str, object] = {"data": _DATA, "format": _FORMAT}
    settings |= {key: value for key, value in data.settings.items() if value}
    settings |= {"rubric": _RUBRIC, "strip": False, "judges": [], "bundle": _RECORD}

    with TemporaryDirectory() as scratch:
        made = Path(scratch, "bundle")
        write_table(data.table, made / _DATA, ())
        write_table(answers_table(evidence, disguise), made / "answers.csv", ())
        write_yaml({made / DATASET_ID: settings, made / _RUBRIC: rubric_settings(rubric)})
        with closing(Store(Path(scratch, "record"))) as record:
            write_record(record, evidence, store, judges, disguise, made / _DATA)
        (record.folder / "store.sqlite").replace(made / _RECORD)

        write_report(report, made / "report.html", ())
        for name, content in [("methods.md", methods(report, evidence, judges).encode()), *exported(report)]:
            (made / name).parent.mkdir(exist_ok=True)
            (made / name).write_bytes(content)
        _put_in_place(made, folder, inputs)


def _judges(evidence: Evidence, public: Corpus, descriptions: Mapping[str, str], store: Store) -> list[Bundled]:
    """Those that were heard, with their prompts for the `public` rubric."""
    return [
        Bundled(
            name=judge.name,
            role=judge.role,
            description=_FOLDERS.sub("", descriptions[judge.name]),
            other_names=[_FOLDERS.sub("", name) for name in judge.aliases],
            was_told=judge.prompt(public, store),
        )
        for judge in judges_of(evidence.corpus, evidence.panel.only)
    ]


def _put_in_place(made: Path, folder: Path, inputs: Sequence[Path]) -> None:
    names = _visible_files(made)
    earlier = _earlier_files(folder)
    if taken := sorted(set(names) & set(_visible_files(folder)) - set(earlier)):
        raise InputError(f"{folder / taken[0]} is no part of the earlier bundle. Move it away, or name a new folder.")
    if (folder / WORKING_COPIES).exists():  # they have the earlier bundle's names, and their caches its texts
        shutil.rmtree(folder / WORKING_COPIES)
    # Until the end, the list has both bundles' files, so that a run that is cut short can be repeated.
    _write_contents(folder, sorted({*names, *earlier}), inputs)
    for name in names:
        with whole_file(folder / name, inputs) as scratch:
            shutil.copyfile(made / name, scratch)
    for name in set(earlier) - set(names):
        (folder / name).unlink()
    _write_contents(folder, names, inputs)


def _write_contents(folder: Path, names: Sequence[str], inputs: Sequence[Path]) -> None:
    with whole_file(folder / _CONTENTS, inputs) as scratch:
        scratch.write_text("\n".join([_HEADING, *names, ""]), encoding="utf-8")


def _earlier_files(folder: Path) -> list[str]:
    contents = folder / _CONTENTS
    lines = contents.read_text("utf-8", "replace").splitlines() if contents.is_file() else []
    return [name for name in _visible_files(folder) if name in lines] if lines[:1] == [_HEADING] else []


def _visible_files(folder: Path) -> list[str]:
    names = (path.relative_to(folder).as_posix() for path in folder.rglob("*") if path.is_file())
    return sorted(name for name in names if not name.startswith("."))
