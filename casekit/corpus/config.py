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
    """Which column holds what.

    A nested JSON field is written `a.b`, and an entry of a list as `custom_fields[id=360001].value`. Columns that share
    a header are `Labels`, `Labels.1` and so on.
    """

    text: Names = Field(default=["text"], min_length=1)
    """The text. With several, each part is introduced by its column's name."""
    label: str | list[str] | None = None
    """The label, by default `label`. A list gives a row several labels."""
    ticks: Names = []
    """Instead of `label`: a column for each class, with 1, `x`, `yes` or `Checked`."""
    codings: Names = []
    """Instead of `label`: a column for each coder."""
    parent: str | None = None
    """The level above the label."""
    id: str | None = None
    """The row's id; without it, rows are numbered from 1. An id may repeat only with its text. The label that most of
    those rows have then counts once, and in a tie none does. With `coder`, each coding counts."""
    ticket: str | None = None
    """The id that several messages share. They are read as one text, in the file's order, and `fix` changes them all. A
    ticket whose rows have different labels is left out."""
    group: str | None = None
    """The city, team or other source of the row."""
    native: str | None = None
    """The institution's own category."""
    split: str | None = None
    """Whether the row is for training or testing."""
    time: str | None = None
    """The row's date."""
    weight: str | None = None
    """How much the row counts in rates."""
    coder: str | None = None
    """Who gave the label."""
    follows: Names = []
    """Columns that `fix` changes with the label."""
    show: Names = []
    """Cells to show, masked, on the review page, except where the label is hidden. No judge reads them."""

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
    """How the data's file is written, over what is detected. `fix` writes it back in the same way."""

    encoding: str | None = None
    """Such as `cp1252`. The guess is from the first 32 MB, and can miss if few words have accents."""
    delimiter: str | None = None
    """One character, or `tab`."""
    header: int | list[int] | None = None
    """The header's row, up to 10,000. `[1, 2]` is two rows, as survey tools write them. 0 is none, which is never
    detected: the columns are then `column 1`, `column 2` and so on, and `fix` adds none."""
    sheet: Names | None = None
    """One sheet or several, each then like a file called `tickets.xlsx [Jan]`. By default all with the same columns,
    except hidden ones and those whose rows another has too."""
    quoted: bool | None = None
    """Whether quotes enclose cells, or are plain text."""
    export: str | None = None
    """The annotation tool: `label-studio`, `argilla` or `prodigy`. `none` reads an ordinary table."""
    empty: Names | None = None
    r"""Words for an empty cell; `[]` is none. By default `\N`, and `NULL` if no cell is empty or it is in several
    columns, unless the class list has them."""
    fill_down: Names = []
    """Columns in which an empty cell repeats the one above. `fix` also labels the row below a correction, so that it
    reads as before."""
    records: str | None = None
    """The path to the rows in a JSON object, such as `result.records`."""
    escape: Literal["\\"] | None = None
    """A backslash, if one stands before each quote in a cell."""
    dates: Names = []
    """The `time` column's formats, made of `%d`, `%m` or `%b` (Jan), and `%Y` or `%y`; or `excel` for serial numbers,
    or `unix` for seconds. The time of day needs none, and a row stays in its local day."""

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
    """An entry of `data` with settings of its own, laid over the top-level ones."""

    file: str
    """A path or a pattern."""
    group: str | None = None
    """The group of its rows, by default the file's name without the suffix."""
    columns: Columns = Columns()
    """Its columns."""
    format: Format = Format()
    """Its format."""


def _data_entry(value: Any) -> str | DataFile:
    if isinstance(value, list) or value is None:
        raise ValueError("give a path, or {file: PATH, columns: {...}}")
    return DataFile.model_validate(value) if isinstance(value, Mapping | DataFile) else str(value)


class RubricFile(Settings):
    """A class list or a codebook. Once `name` is given, only `code` is still guessed."""

    file: str
    """A built-in name or a path."""
    code: str | None = None
    """The codebook's column of codes. With one for each level, the last."""
    name: str | None = None
    """Its column of titles. One without a header is `Unnamed: 4`, counting from 0."""
    description: str | None = None
    """Its column of definitions. An entry without one gets its nearest heading's, and one over 400 characters is
    cut."""
    parent: str | None = None
    """Its column with each entry's heading. That must name entries, by code or title, or agree with the codes."""

    @property
    def columns(self) -> dict[str, str]:
        return self.model_dump(exclude={"file"}, exclude_none=True)


def _just_the_file(value: Any) -> Any:
    return value if isinstance(value, Mapping | RubricFile) else {"file": str(value)}


class Filter(Settings):
    """Leaves out texts that say too little to be judged."""

    min_chars: int = Field(default=12, ge=0)
    """The fewest characters."""
    min_words: int = Field(default=3, ge=0)
    """The fewest words. A word is two or more letters, or two characters of Chinese, Japanese or Thai."""
    shorthand: Names = []
    """Abbreviations that count as no word, such as `b/u`."""


class Strip(Settings):
    """What is taken out of texts before anyone judges them. A text that this would leave empty stays."""

    quotes: bool = False
    """Quoted replies, signatures (best in English) and disclaimers. A message that says too little, or points to the
    mail below, keeps what it quotes."""
    lines: Names = []
    """Each of these, wherever it is a whole line or sentence."""
    patterns: Names = []
    """Matches of these regular expressions, in which `{label}` is any class's name."""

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
    """The number of test rows."""
    seed: int = Field(default=0, ge=0)
    """The seed of the draw."""


class Config(Settings):
    """The top level of corpus.yaml. Paths are relative to the file."""

    data: Annotated[list[Annotated[str | DataFile, BeforeValidator(_data_entry)]], BeforeValidator(_as_list)] = []
    """Files or patterns: `.csv`, `.tsv`, `.xlsx`, `.jsonl`, `.json` or `.parquet`. Text formats may be gzipped or alone
    in a zip."""
    adapter: str | None = None
    """An adapter's name or file. It supplies any key that you leave out, and the rows unless you name `data`."""
    options: dict[str, Any] = {}
    """The adapter's options."""
    format: Format = Format()
    """How the file is written. `init` puts here whatever was unusual."""
    columns: Columns = Columns()
    """Which column holds what."""
    separator: str | None = None
    """The mark between several labels in one cell. A class's name may hold it too."""
    exclude: Names = []
    """Catch-all labels or native categories. Their rows need a class."""
    missing: Names = []
    """Values that stand for no label, such as `Refused` or -99. Their rows are left out and counted."""
    rubric: Annotated[RubricFile | None, BeforeValidator(_just_the_file)] = None
    """A built-in class list (`mc311`, `cfpb`, `chaosnli`, `chaosnli-abductive`), or the path of a class list or a
    codebook."""
    classes: Any = None
    """Instead of `rubric`: the classes, as names or with descriptions."""
    domain: str | None = None
    """One sentence about the texts."""
    mapping: Any = None
    """The path of a table from categories to classes. Or `other name: class` pairs, or a YAML file of them. Pairs apply
    to labels, recorded sets, predictions and earlier answers, and are followed until they reach a class."""
    renamed: dict[str, str] = {}
    """More such pairs, for when `mapping` names a file."""
    rules: Items = []
    """Rules from native category to class, files of them, or a built-in name (`mc311`, `cfpb`)."""
    filter: Annotated[Filter | None, BeforeValidator(_switch)] = None
    """`true` leaves out texts that say too little."""
    strip: Annotated[Strip | None, BeforeValidator(_strip_switch)] = None
    """What is taken out of texts, or `false`. Without the key, leaked labels are found and taken out."""
    mask: bool = False
    """`true` masks private details in the corpus itself, and so in row files and targets too."""
    split: Annotated[Split | None, BeforeValidator(_switch)] = None
    """`true` makes a frozen test split, for a corpus with no split column."""
    dayfirst: bool | None = None
    """`true` or `false`, for dates such as 01/02/2024."""
    embeddings: Any = None
    """A file with your own model's vectors or, beside a DataFrame, an array."""
    pred_probs: Any = None
    """The same for its probabilities."""
    shortlist: Annotated[int | bool, PlainValidator(_shortlist)] = True
    """How many classes a hosted judge is shown with each text, from 5 to 250, or `false` for all. By default 20, past
    100 classes."""
    judges: Judges = []
    """The judges. By default `[local]`; `[]` is none."""
    learners: Judges = []
    """Hosted models, written as judges are, that `transfer` may use as classifiers."""
    predictions: Names = []
    """Columns that hold classifiers' predicted labels."""
    bundle: str | None = None
    """The file of answers that `report --bundle` wrote."""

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
