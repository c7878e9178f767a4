"""The JSON of commands whose method in `Study` returns no result. Their fields are its keys."""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class Failure:
    """The command has stopped."""

    error: str
    """The message."""
    ok: bool = False
    """Always false."""


@dataclass(frozen=True)
class SheetFile:
    """The sheet that was written."""

    path: str
    """Its file."""
    rows: int
    """Its texts."""
    notes: list[str] = field(default_factory=list)
    """Warnings and advice, as sentences."""


@dataclass(frozen=True)
class TeamLink:
    """A colleague's link. Any earlier one has ended."""

    name: str
    """The colleague."""
    link: str | None
    """The new link. Null after `--withdraw`."""
    notes: list[str] = field(default_factory=list)
    """Warnings and advice, as sentences."""


@dataclass(frozen=True)
class TargetsFile:
    """The file of training targets that was written."""

    path: str
    """The file."""
    rows: int
    """Its rows."""
    sources: dict[str, int]
    """Those, by their `source`."""
    classes: list[str]
    """The order of the numbers in its `targets` column."""
    notes: list[str]
    """Warnings and advice, as sentences."""
    ok: bool
    """False if a judge failed its floors, rows are left to judge, or the panel's sample needs renewing."""
