"""`report`: the page, the bundle, or both."""

from collections.abc import Sequence
from pathlib import Path

from casekit.audit.result import Audit
from casekit.calibration.result import calibrate
from casekit.corpus.load import source_columns
from casekit.errors import InputError
from casekit.evidence.loading import read_descriptions
from casekit.evidence.predictions import read_predictions
from casekit.evidence.workspace import File, Workspace
from casekit.report.bundle.writing import check_folder, write_bundle
from casekit.report.contents import as_shown, gather, naming_nobody
from casekit.report.page import write_report
from casekit.training.transfer.run import last_transfer


def report(
    workspace: Workspace,
    path: File | None,
    judges: Sequence[str],
    predictions: Sequence[File],
    seed: int,
    texts: bool,
    by: Sequence[str],
    bundle: File | None,
) -> Audit:
    if not (path or bundle):
        raise InputError("Name an .html file, or a folder as `bundle`.")
    workspace.output(path, (".html", ".htm"))
    if bundle:
        check_folder(Path(bundle), workspace.corpus)
    columns = source_columns(workspace.corpus, by if texts else naming_nobody(workspace.corpus, by))
    evidence = workspace.evidence(judges)
    models = read_predictions(workspace, predictions)
    with workspace.opened() as store:
        experiment = last_transfer(evidence, store)
        descriptions = read_descriptions(workspace.corpus, store)
    against_people = calibrate(workspace, judges) if evidence.calibrated else None
    report = gather(evidence, models, against_people, experiment, descriptions, columns, seed, texts)
    inputs = [*workspace.corpus.inputs, *map(Path, predictions)]
    shown = as_shown(report)
    if path:
        write_report(shown, Path(path), inputs)
    if bundle:
        with workspace.opened() as store:
            write_bundle(Path(bundle), shown, evidence, models, columns, descriptions, store, inputs)
    return report.audit
