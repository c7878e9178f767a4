"""The keys of corpus.yaml."""

import codecs
import re
from collections.abc import Mapping
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field, PlainValidator, field_validator, model_validator

from casekit.corpus.dates import day_format
from casekit.corpus.kinds import JudgeSettings, judge_settings
from casekit.corpus.yamlfile import Settings
from casekit.errors import quoted
from casekit.tables.exports import TOOLS
from casekit.tables.names import fold

_LAST_HEADER_ROW = 10_000  # the rows above it are held in memory
_SHORTEST_LIST = 5
_LONGEST_LIST = 250  # a person's line-up, and the longest enum that every vendor takes


def _as_list(value: Any) -> Any:
    return [value] if isinstance(value, str | int | Mapping) else value


def _switch(value: Any) -> Any:
    """Let `true` stand for a section with its defaults, and `false` for none."""
    spelt = str(value).lower()
    return {} if spelt in ("true", "yes", "on") else None if spelt in ("false", "no", "off") else value


# A setting that takes a list of names, or one alone: `only: Names = []` accepts `only: a` and `only: [a, b]`.
Names = Annotated[list[str], BeforeValidator(_as_list)]
Items = Annotated[list[Any], BeforeValidator(_as_list)]
Judges = Annotated[list[Annotated[JudgeSettings, PlainValidator(judge_settings)]], BeforeValidator(_as_list)]


class Columns(Settings):
    text: Names = Field(default=["text"], min_length=1)
    label: str | list[str] | None = None
    ticks: Names = []
    codings: Names = []
    parent: str | None = None
    id: str | None = None
    ticket: str | None = None
    group: str | None = None
    native: str | None = None
    split: str | None = None
    time: str | None = None
    weight: str | None = None
    coder: str | None = None
    follows: Names = []
    show: Names = []

    @property
    def labels(self) -> list[str]:
        """The columns that hold a row's labels. With rules there are none."""
        return self.ticks or self.codings or ([self.label] if isinstance(self.label, str) else self.label or [])

    @model_validator(mode="after")
    def _one_form(self) -> "Columns":
        if self.label and self.ticks:
            raise ValueError("give `label` or `ticks`, not both")
        if self.codings and (self.label or self.ticks or self.coder or self.parent or self.follows):
            raise ValueError(
                "`codings` has a column for each coder, so remove `label`, `ticks`, `coder`, `parent` and `follows`"
            )
        if taken := set(self.follows) & {*self.text, *self.labels, self.id, self.parent}:
            raise ValueError(f"`follows` names {quoted(taken.pop())}, which already has another part")
        return self


class Format(Settings):
    """How the data's file is written, over what is detected. `Layout` explains the keys."""

    encoding: str | None = None
    delimiter: str | None = None
    header: int | list[int] | None = None
    sheet: Names | None = None
    quoted: bool | None = None
    export: str | None = None
    empty: Names | None = None
    fill_down: Names = []
    records: str | None = None
    escape: Literal["\\"] | None = None
    dates: Names = []

    @field_validator("header")
    @classmethod
    def _is_a_header(cls, header: int | list[int]) -> int | list[int]:
        if isinstance(header, int):
            is_right = 0 <= header <= _LAST_HEADER_ROW
        else:
            is_right = len(header) == 2 and 1 <= header[0] == header[1] - 1 < _LAST_HEADER_ROW
        if not is_right:
            raise ValueError(f"give a row number up to {_LAST_HEADER_ROW:,}, two such as [1, 2], or 0 for none")
        return header

    @field_validator("dates")
    @classmethod
    def _are_formats(cls, formats: list[str]) -> list[str]:
        return [*map(day_format, formats)]

    @field_validator("export")
    @classmethod
    def _is_a_tool(cls, name: str) -> str:
        name = "-".join(fold(name).split())
        if name not in (*TOOLS, "none"):
            raise ValueError(f"give one of {', '.join(TOOLS)}, or none for any other table")
        return name

    @field_validator("encoding")
    @classmethod
    def _is_an_encoding(cls, name: str) -> str:
        try:
            "".encode(name)
        except LookupError:
            raise ValueError(f"no encoding is called {quoted(name)}; try utf-8, cp1252 or gbk") from None
        return "utf-8-sig" if codecs.lookup(name).name == "utf-8" else name

    @field_validator("delimiter")
    @classmethod
    def _one_character(cls, mark: str) -> str:
        mark = "\t" if mark.lower() in ("tab", "\\t") else mark
        if len(mark) != 1 or mark in '"\r\n':
            raise ValueError('give one character in quotes, such as ";", or tab')
        return mark


class DataFile(Settings):
    """An entry of `data` with settings of its own, laid over the top-level ones. `file` may be a pattern."""

    file: str
    group: str | None = None
    columns: Columns = Columns()
    format: Format = Format()


def _data_entry(value: Any) -> str | DataFile:
    if isinstance(value, list) or value is None:
        raise ValueError("give a path, or {file: PATH, columns: {...}}")
    return DataFile.model_validate(value) if isinstance(value, Mapping | DataFile) else str(value)


class RubricFile(Settings):
    """A built-in rubric's name or a path, and for a codebook the headers of its columns."""

    file: str
    code: str | None = None
    name: str | None = None
    description: str | None = None
    parent: str | None = None

    @property
    def columns(self) -> dict[str, str]:
        return self.model_dump(exclude={"file"}, exclude_none=True)


def _just_the_file(value: Any) -> Any:
    return value if isinstance(value, Mapping | RubricFile) else {"file": str(value)}


class Filter(Settings):
    """Leaves out texts that say too little to be judged."""

    min_chars: int = Field(default=12, ge=0)
    min_words: int = Field(default=3, ge=0)
    shorthand: Names = []


class Strip(Settings):
    """What is taken out of texts before anyone judges them. In `patterns`, `{label}` is any class's name."""

    quotes: bool = False
    lines: Names = []
    patterns: Names = []

    def __bool__(self) -> bool:
        return self.quotes or bool(self.lines or self.patterns)

    @field_validator("patterns")
    @classmethod
    def _are_regular_expressions(cls, patterns: list[str]) -> list[str]:
        for pattern in patterns:
            try:
                re.compile(pattern)
            except re.error as error:
                raise ValueError(f"{quoted(pattern)} is not a regular expression: {error}") from None
        return patterns


def _strip_switch(value: Any) -> Any:
    """`false` strips nothing, and `true` is the same as no key: what there is to strip is then found."""
    spelt = str(value).lower()
    return None if spelt in ("true", "yes", "on") else {} if spelt in ("false", "no", "off") else value


def _shortlist(value: Any) -> int | bool:
    """`true` is the default, which depends on the number of classes."""
    if (switch := _switch(value)) is not value:
        return switch is not None
    if not str(value).isdecimal() or not _SHORTEST_LIST <= int(value) <= _LONGEST_LIST:
        raise ValueError(f"give the number of classes to show, from {_SHORTEST_LIST} to {_LONGEST_LIST}, or false")
    return int(value)


class Split(Settings):
    """A frozen test split for a corpus without a split column."""

    test_rows: int = Field(default=500, ge=1)
    seed: int = Field(default=0, ge=0)


class Config(Settings):
    data: Annotated[list[Annotated[str | DataFile, BeforeValidator(_data_entry)]], BeforeValidator(_as_list)] = []
    adapter: str | None = None
    options: dict[str, Any] = {}
    format: Format = Format()
    columns: Columns = Columns()
    separator: str | None = None
    exclude: Names = []
    missing: Names = []
    rubric: Annotated[RubricFile | None, BeforeValidator(_just_the_file)] = None
    classes: Any = None
    domain: str | None = None
    mapping: Any = None
    renamed: dict[str, str] = {}  # pairs as under `mapping`, for when that names a table
    rules: Items = []
    filter: Annotated[Filter | None, BeforeValidator(_switch)] = None
    strip: Annotated[Strip | None, BeforeValidator(_strip_switch)] = None
    mask: bool = False
    split: Annotated[Split | None, BeforeValidator(_switch)] = None
    dayfirst: bool | None = None
    embeddings: Any = None  # these two are paths or, beside a DataFrame, arrays
    pred_probs: Any = None
    shortlist: Annotated[int | bool, PlainValidator(_shortlist)] = True
    judges: Judges = []
    learners: Judges = []
    predictions: Names = []
    bundle: str | None = None  # the file of answers that `report --bundle` wrote

    @property
    def data_names(self) -> list[str]:
        """The paths and patterns under `data`."""
        return [entry if isinstance(entry, str) else entry.file for entry in self.data]

    @model_validator(mode="after")
    def _consistent(self) -> "Config":
        if self.options and not self.adapter:
            raise ValueError("`options` belongs to an `adapter`; name one, or remove it")
        if self.rubric and self.classes:
            raise ValueError("give `rubric` or `classes`, not both")
        names = [judge.name for judge in self.judges]
        if twice := [name for name in set(names) if names.count(name) > 1]:
            raise ValueError(f"judges: two are called {quoted(twice[0])}; give each its own `name`")
        opinions = [judge.opinion for judge in self.judges]
        if len(set(opinions)) < len(opinions):
            raise ValueError("judges: two ask the same model the same way, which would count it twice")
        return self
