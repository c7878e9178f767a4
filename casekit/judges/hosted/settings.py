"""The keys of a hosted judge in corpus.yaml."""

from collections.abc import Hashable
from typing import Literal
from urllib.parse import urlsplit

from pydantic import Field, field_validator

from casekit.corpus.kinds import JudgeSettings
from casekit.corpus.yamlfile import Settings

# Cheap models of three vendors that have no date of retirement.
RECOMMENDED = ("openai/gpt-6-luna", "anthropic/claude-haiku-5-5", "gemini/gemini-3.5-flash-lite")
HOW_CHOSEN = "These were chosen by price, and have not been compared."


class Price(Settings):
    """Dollars for a million tokens."""

    input: float = Field(ge=0)
    """Of the prompt."""
    output: float = Field(ge=0)
    """Of the reply, thinking included."""
    cached: float | None = Field(default=None, ge=0)
    """Of a prompt that is read from the vendor's cache, by default `input`."""
    cache_write: float | None = Field(default=None, ge=0)
    """Of one that is written to it, by default `input`."""


class HostedSettings(JudgeSettings):
    """A hosted model under `judges` or `learners`."""

    model: str
    """Any litellm model, as `vendor/model`."""
    role: Literal["voter"] = "voter"
    """Always `voter`."""
    base_model: str | None = None
    """The model behind a deployment."""
    api_base: str | None = None
    """Another endpoint than the vendor's. It gets a key only through `api_key_env`."""
    api_key_env: str | None = None
    """The environment variable that holds the key, by default the vendor's."""
    api_version: str | None = None
    """Azure's version."""
    concurrency: int = Field(default=8, ge=1, le=1024)
    """The calls in flight. For Ollama the default is 2."""
    rpm: float | None = Field(default=None, gt=0)
    """The most requests a minute."""
    tpm: float | None = Field(default=None, gt=0)
    """The most tokens a minute."""
    timeout: float = Field(default=60, gt=0)
    """Seconds for each call. For Ollama the default is 600."""
    retries: int = Field(default=4, ge=0, le=20)
    """How often a call that fails is tried again."""
    price: Price | None = None
    """By default litellm's."""
    temperature: float = Field(default=0.0, ge=0)
    """Sent if the model takes it."""
    reasoning_effort: str | None = None
    """Such as `low`. Sent if the model takes it."""
    max_tokens: int | None = Field(default=None, ge=1)
    """The longest reply, by default as long as it needs."""
    max_chars: int = Field(default=8000, ge=100)
    """Longer texts are cut."""
    check_tokens: bool = True
    """Whether to stop when the server's token counts show that it cuts prompts."""
    batch: bool = True
    """Whether `--batch` applies to it."""
    batch_size: int = Field(default=50_000, ge=1, le=50_000)
    """The most texts in a batch."""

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

    def suited_to_ollama(self) -> "HostedSettings":
        """It answers one call at a time, perhaps on a CPU, so a queue of eight would only time out."""
        defaults = {"concurrency": 2, "timeout": 600}
        return self.model_copy(update={key: defaults[key] for key in defaults.keys() - self.model_fields_set})

    @property
    def opinion(self) -> Hashable:
        return self.model, self.api_base, self.temperature, self.reasoning_effort
