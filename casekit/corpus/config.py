"""The keys of corpus.yaml."""

from collections.abc import Mapping
from typing import Annotated, Any, Literal
from urllib.parse import urlsplit

from pydantic import BeforeValidator, Field, field_validator, model_validator

from casekit.corpus.yamlfile import Settings
from casekit.errors import nearest, quoted

LOCAL_PRESETS = ("local", "local-thorough", "nli")


def _as_list(given: Any) -> Any:
    return [given] if isinstance(given, str | int | Mapping) else given


def _switch(given: Any) -> Any:
    """Let `true` stand for a section with its defaults, and `false` for none."""
    spelt = str(given).lower()
    return {} if spelt in ("true", "yes", "on") else None if spelt in ("false", "no", "off") else given


Names = Annotated[list[str], BeforeValidator(_as_list)]
Items = Annotated[list[Any], BeforeValidator(_as_list)]


class Columns(Settings):
    text: Names = Field(default=["text"], min_length=1)
    label: str | None = None
    id: str | None = None
    group: str | None = None
    native: str | None = None
    split: str | None = None
    time: str | None = None


class Price(Settings):
    """Dollars for a million tokens."""

    input: float = Field(ge=0)
    output: float = Field(ge=0)


class Hosted(Settings):
    name: str
    model: str
    api_base: str | None = None
    api_key_env: str | None = None
    api_version: str | None = None
    concurrency: int = Field(default=8, ge=1, le=1024)
    rpm: float | None = Field(default=None, gt=0)
    tpm: float | None = Field(default=None, gt=0)
    timeout: float = Field(default=60, gt=0)
    retries: int = Field(default=4, ge=0, le=20)
    price: Price | None = None
    temperature: float = Field(default=0.0, ge=0)
    reasoning_effort: str | None = None
    max_tokens: int | None = Field(default=None, ge=1)
    max_chars: int = Field(default=8000, ge=100)
    batch: bool = True
    batch_size: int = Field(default=50_000, ge=1, le=50_000)

    @field_validator("api_base")
    @classmethod
    def _plain_url(cls, url: str) -> str:
        parts = urlsplit(url)
        if parts.scheme not in ("http", "https") or not parts.hostname or parts.port == 0:
            raise ValueError("expected a URL such as http://127.0.0.1:8000/v1")
        if parts.username or parts.password or parts.query:
            raise ValueError("keep credentials and queries out of the URL; name a key with api_key_env")
        return url.rstrip("/")

    @field_validator("api_key_env")
    @classmethod
    def _variable(cls, name: str) -> str:
        if not name.isidentifier():  # the value is not echoed: it may be the key itself
            raise ValueError("give the name of an environment variable, such as MY_KEY, not the key")
        return name


class Recorded(Settings):
    name: str
    column: str
    model: str | None = None  # what produced the column, so that `score` can tell a model judging itself


class Local(Settings):
    name: str
    local: Literal["local", "local-thorough", "nli"]
    models: Names = []


JudgeSpec = Hosted | Recorded | Local


def judge_spec(given: Any) -> JudgeSpec:
    """A judge from its short or long form in `judges:`."""
    if isinstance(given, str):
        given = {"local": given.lower()} if given.lower() in LOCAL_PRESETS else {"model": given}
    if not isinstance(given, Mapping):
        raise ValueError("a judge is a name, or `key: value` pairs")
    kinds: dict[str, type[JudgeSpec]] = {"column": Recorded, "local": Local, "model": Hosted}
    for key, kind in kinds.items():
        if key in given:
            return kind.model_validate({"name": given[key], **given})
    known = {*Hosted.model_fields, *Local.model_fields, *Recorded.model_fields}
    typos = [f"; for {quoted(key)} did you mean {nearest(str(key), known)!r}?" for key in given if key not in known]
    raise ValueError("a judge needs `model` (hosted), `column` (recorded) or `local`" + "".join(typos[:1]))


class Filter(Settings):
    """Leaves out texts that say too little to be judged."""

    min_chars: int = Field(default=12, ge=0)
    min_words: int = Field(default=3, ge=0)
    shorthand: Names = []


class Split(Settings):
    """A frozen test split for a corpus without a split column."""

    test_rows: int = Field(default=500, ge=1)
    seed: int = Field(default=0, ge=0)


class Config(Settings):
    data: str | None = None
    adapter: str | None = None
    options: dict[str, Any] = {}
    columns: Columns = Columns()
    exclude: Names = []
    rubric: str | None = None
    classes: Any = None
    domain: str | None = None
    mapping: Any = None
    rules: Items = []
    filter: Annotated[Filter | None, BeforeValidator(_switch)] = None
    mask: bool = False
    split: Annotated[Split | None, BeforeValidator(_switch)] = None
    dayfirst: bool | None = None
    judges: Annotated[list[Annotated[JudgeSpec, BeforeValidator(judge_spec)]], BeforeValidator(_as_list)] = []
    learners: Annotated[list[Annotated[Hosted, BeforeValidator(judge_spec)]], BeforeValidator(_as_list)] = []
    predictions: Names = []

    @model_validator(mode="after")
    def _consistent(self) -> "Config":
        if self.data and self.adapter:
            raise ValueError("give `data` or `adapter`, not both")
        if self.options and not self.adapter:
            raise ValueError("`options` belongs to an `adapter`; name one, or remove it")
        if self.rubric and self.classes:
            raise ValueError("give `rubric` or `classes`, not both")
        names = [judge.name for judge in self.judges]
        if twice := [name for name in set(names) if names.count(name) > 1]:
            raise ValueError(f"judges: two are called {quoted(twice[0])}; give each its own `name`")
        asked = [(j.model, j.api_base, j.temperature, j.reasoning_effort) for j in self.of_kind(Hosted)]
        if len(set(asked)) < len(asked):
            raise ValueError("judges: two ask the same model the same way, which would count it twice")
        return self

    def of_kind(self, kind: type[Any]) -> list[Any]:
        return [judge for judge in self.judges if isinstance(judge, kind)]
