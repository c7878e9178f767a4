"""The corrected file, as one download, and what to tell the reviewer about it."""

import shutil
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from casekit.corpus.labels import UnknownLabels
from casekit.errors import InputError, counted, listed
from casekit.evidence.workspace import Workspace
from casekit.fixing.output import fix
from casekit.fixing.result import Fixed, Unresolved
from casekit.review.class_list import not_listed
from casekit.review.session import ReviewSession
from casekit.review.views import masked_id

_MOST_LISTED = 50


class Finding(NamedTuple):
    """One paragraph of a receipt, with a list under it."""

    said: str
    items: list[str]


class Download(NamedTuple):
    name: str
    content: bytes
    receipt: list[Finding]


def corrected_file(session: ReviewSession) -> Download:
    """With every answer stored so far. Several files come as a zip."""
    has_files = session.snapshots.latest.evidence.corpus.origin.files
    with TemporaryDirectory() as scratch:
        output = Path(scratch, "corrected" if has_files else "rows.csv")
        fixed = fix(reread(session), session.judges, output)
        [file, *others] = map(Path, fixed.files)
        name = f"corrected-{file.name}"
        if others:
            name = "corrected.zip"
            file = Path(shutil.make_archive(str(output), "zip", output))
        return Download(name, file.read_bytes(), _receipt(fixed, name))


def reread(session: ReviewSession) -> Workspace:
    """One of its own, for this thread."""
    try:
        return session.snapshots.workspace.reread()
    except UnknownLabels as error:
        raise InputError(f"No file was written: {not_listed(error)}") from error


def _receipt(fixed: Fixed, name: str) -> list[Finding]:
    changes = [f"{change.before} → {change.after}: {counted(change.rows, 'row')}" for change in fixed.changes]
    said = f"{name} has all {counted(fixed.rows, 'row')}, with {fixed.changed:,} changed. Your own file is as it was."
    receipt = [Finding(said, [])]
    if fixed.unresolved_rows:
        rows = _unresolved_lines(fixed.unresolved_rows)
        said = f"{counted(len(rows), 'change')} could not be made."
        receipt.append(Finding(said, _shortened(rows)))
    for lost in fixed.lost_classes:
        said = f"{counted(lost.texts, 'row')} could not be moved to “{lost.name}”, which is no longer a category."
        receipt.append(Finding(said, []))
    for column, count in fixed.blanks.items():
        said = f"In {counted(count, 'changed row')}, “{column}” is blank, since the new category has no such code yet."
        receipt.append(Finding(said, fixed.blank_for[column]))
    if fixed.left_alone:
        said = f"These columns go with the category, and were not changed: {listed(fixed.left_alone)}."
        receipt.append(Finding(said, []))
    if changes:
        receipt.append(Finding("The changes:", _shortened(changes)))
    return receipt


def _unresolved_lines(unresolved: list[Unresolved]) -> list[str]:
    """A row's labels share a line if they stay for the same reason."""
    labels: dict[tuple[str, str], list[str]] = {}
    for row in (row for row in unresolved if row.id):
        labels.setdefault((row.id, row.why), []).append(row.label)
    lines = [f"Row {masked_id(row_id)}, under {', '.join(own)}: {why}" for (row_id, why), own in labels.items()]
    return lines + [f"A row, under {row.label}: {row.why}" for row in unresolved if not row.id]


def _shortened(items: list[str]) -> list[str]:
    if len(items) <= _MOST_LISTED:
        return items
    return [*items[:_MOST_LISTED], f"and {len(items) - _MOST_LISTED:,} more"]
