"""What `casekit map --to` gives back, and its sentences."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from casekit.corpus.mapping_file import SPLIT_MARK
from casekit.display import NOTHING, Table, integer, percent
from casekit.errors import counted
from casekit.result import Result, Summary
from casekit.shell import hint, hints_for


@dataclass(frozen=True, repr=False)
class Drafted(Result):
    """A draft of a mapping to another class list."""

    corpus: str
    """The new corpus file."""
    mapping: str
    """The mapping table."""
    categories: list[dict[str, Any]]
    """The lines that were added, the least certain first, with the [columns](#mappingcsv) of mapping.csv as keys.
    `agree` is a share or null."""
    kept: int
    """The number of lines that were there already."""
    notes: list[str]

    def summary(self) -> Summary:
        with hints_for(Path(self.corpus)):
            then = f"{hint('map')} checks each line against its texts."
        if not self.categories:
            return Summary([f"Every category has a line in {self.mapping}.", f"Next: {then}"], [])
        classes = [line["class"] for line in self.categories]
        splits = sum(SPLIT_MARK in name for name in classes)
        blanks = classes.count("")
        lines = [
            f"Drafted {counted(len(classes), 'line')} in {self.mapping}: {len(classes) - splits - blanks:,} with one "
            f"class, {splits:,} split and {blanks:,} left out.",
            *([f"Below them, it keeps the {counted(self.kept, 'line')} that it had."] if self.kept else []),
            "A local model guessed these. Read them in a spreadsheet, and correct the column `class`.",
            f"Next: {then}",
        ]
        names = ["group", "category", "title", "class"]
        rows = [
            [*(line[name] or NOTHING for name in names), integer(line["rows"]), percent(line["agree"], 0)]
            for line in self.categories
        ]
        return Summary(lines, [Table("The least certain lines", [*names, "rows", "agree"], rows, names=len(names))])
