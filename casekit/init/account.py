"""What `init` did with each row, sheet and column of the data."""

from collections.abc import Mapping
from dataclasses import dataclass

from casekit.corpus.corpus import Corpus
from casekit.errors import counted, listed, quoted
from casekit.init.propose import Export, Proposal
from casekit.tables.table import unread_parts

_MOST_NAMED = 8  # so that a wide table still fits one screen
_PHRASES = {"follows": "`fix` also changes"} | {
    part: f"{part} are" for part in ("ticks", "codings", "judges", "predictions")
}


@dataclass(frozen=True)
class Account:
    """What became of every row, sheet and column."""

    rows: int
    """The rows under the data's headers."""
    rows_used: int
    """Those that are audited. With a column for each coder, this and `left_out` count cells."""
    left_out: dict[str, int]
    """The others, by reason."""
    sheets: list[str]
    """The sheets that were read."""
    unread: list[str]
    """What else the files hold, such as other sheets."""
    columns: dict[str, list[str]]
    """The columns that are used, by their part."""
    unused_columns: list[str]
    """The other columns."""

    def lines(self) -> list[str]:
        coders = len(self.columns.get("codings", []))
        rows = f"Rows: {self.rows_used:,} of {self.rows:,} are audited."
        if coders:
            rows = f"Rows: {self.rows:,}, with {coders} coders. {self.rows_used:,} of their codings are audited."
        if self.left_out:
            rows += " The rest: " + ", ".join(f"{reason} ({count:,})" for reason, count in self.left_out.items()) + "."
        lines = [rows]
        if self.sheets:
            lines.append(f"Read {counted(len(self.sheets), 'sheet')}: {listed(self.sheets, _MOST_NAMED)}.")
        if self.unread:
            more = f"; and {len(self.unread) - _MOST_NAMED:,} more" if len(self.unread) > _MOST_NAMED else ""
            lines.append(f"Not read as rows: {'; '.join(self.unread[:_MOST_NAMED])}{more}.")
        if self.columns:
            lines.append(f"Columns: {_by_part(self.columns)}.")
        if self.unused_columns:
            unused = counted(len(self.unused_columns), "column is", "columns are")
            lines.append(f"{unused} not used: {listed(self.unused_columns, _MOST_NAMED)}.")
        return lines


def _by_part(columns: Mapping[str, str | list[str]]) -> str:
    return ", ".join(
        f"{_PHRASES.get(part, part + ' is')} {listed([names] if isinstance(names, str) else names, _MOST_NAMED)}"
        for part, names in columns.items()
    )


def export_line(export: Export) -> str:
    group = f" is the group {quoted(export.entry['group'])}" if "group" in export.entry else ""
    unused = f" Not used: {listed(export.unused_columns, _MOST_NAMED)}." if export.unused_columns else ""
    return f"{export.path.name}{group}: {_by_part(export.entry['columns'])}.{unused}"


def account_of(proposal: Proposal, corpus: Corpus) -> Account:
    """An adapter reads its file in its own way, so only its rows are known. Exports each have an `export_line`."""
    roles = proposal.roles
    columns = {"text": roles.text} | {role: [name] for role, name in roles.columns.items()}
    if roles.across:
        del columns["label"]
    columns |= roles.across | {"follows": roles.follows}
    columns |= {"judges": proposal.others.recorded, "predictions": proposal.others.predictions}
    used = {name for names in columns.values() for name in names}
    files = corpus.origin.files
    return Account(
        rows=len(corpus) + sum(corpus.dropped.values()) if proposal.adapter else sum(corpus.origin.sizes),
        rows_used=len(corpus),
        left_out=corpus.dropped,
        sheets=[name for _, layout in files for name in layout.sheets],
        unread=[
            f"{path.name}: {part}" if len(files) > 1 else part
            for path, layout in files
            for part in unread_parts(path, layout)
        ],
        columns={part: names for part, names in columns.items() if names and not proposal.exports},
        unused_columns=[name for name in proposal.header if name not in used],
    )
