"""`report`: the page, the bundle, or both."""

from collections.abc import Sequence
from pathlib import Path

from casekit.corpus.corpus import Corpus
from casekit.corpus.data_files import views_of
from casekit.corpus.parts import further_columns
from casekit.corpus.titles import with_codes
from casekit.errors import InputError, quoted
from casekit.evidence.headline import Headline
from casekit.evidence.loading import read_descriptions
from casekit.evidence.predictions import read_predictions
from casekit.evidence.prerequisites import labelled
from casekit.evidence.workspace import File, Workspace
from casekit.report.bundle.exports import without_pdfs
from casekit.report.bundle.writing import check_folder, write_bundle
from casekit.report.contents import gather
from casekit.report.page import write_report
from casekit.report.rows import label_verdicts
from casekit.report.section import Request
from casekit.tables.names import fold_header


def report(
    workspace: Workspace,
    path: File | None,
    judges: Sequence[str],
    predictions: Sequence[File],
    seed: int,
    texts: bool,
    by: Sequence[str],
    bundle: File | None,
) -> Headline:
    if not (path or bundle):
        raise InputError("Name an .html file, or a folder as `bundle`.")
    workspace.output(path, (".html", ".htm"))
    if bundle:
        check_folder(Path(bundle), workspace.corpus)
    labelled(workspace.corpus)
    columns = further_columns(workspace.corpus, by if texts else _naming_nobody(workspace.corpus, by))
    evidence = workspace.evidence(judges)
    models = read_predictions(workspace, predictions)
    with workspace.opened() as store:
        descriptions = read_descriptions(workspace.corpus, store)
    verdicts = with_codes(label_verdicts(evidence), workspace.corpus.rubric)
    report = gather(Request(workspace, evidence, models, columns, descriptions, verdicts, seed, texts))
    inputs = [*workspace.corpus.inputs, *map(Path, predictions)]
    if path:
        write_report(report, Path(path), inputs)
    if bundle:
        with workspace.opened() as store:
            write_bundle(Path(bundle), report, store, inputs)
    result = next((section.result for section in report.sections if section.result), report.rates)
    if bundle and (note := without_pdfs()):
        result.notes.append(note)
    return result


def _naming_nobody(corpus: Corpus, by: Sequence[str]) -> list[str]:
    """The `--by` columns for a report without texts. Coders have a table of their own there, under numbers."""
    named = corpus.config.columns
    by = [by] if isinstance(by, str) else by
    views = views_of(corpus.origin.files).values()

    def headers(*roles: str | None) -> set[str]:
        shared = [*filter(None, roles)]
        return {*map(fold_header, [*shared, *(name for view in views for name in view.sources(shared))])}

    private = headers(*named.text, named.id)
    for name in (name for name in by if fold_header(name) in private):
        raise InputError(f"--no-texts leaves out texts and ids, so it cannot go with --by {quoted(name)}.")
    return [name for name in by if fold_header(name) not in headers(named.coder)]
