"""What litellm knows of a hosted model: its host, key, price and parameters, and how it caches prompts."""

import logging
import math
import os
import re
import warnings
from dataclasses import dataclass, field
from datetime import date
from functools import cache
from importlib.util import find_spec
from typing import Any
from urllib.parse import urlsplit

from casekit.errors import InputError, quoted
from casekit.judges.hosted.settings import HOW_CHOSEN, RECOMMENDED, HostedSettings, Price
from casekit.shell import environment, set_variable

# Given no key, litellm takes one from the environment, even for another host.
NO_KEY = "no-key"

_CLOUDS = ("bedrock", "sagemaker", "vertex_ai")  # they sign with the machine's cloud credentials
_NEEDED = {"vertex_ai": ("google.auth", "google-auth"), "bedrock": ("boto3", "boto3")}
_OLLAMA = "ollama_chat"
_OLLAMA_BASE = "http://localhost:11434"
_HOSTS = {"anthropic": "api.anthropic.com", "cohere": "api.cohere.ai", "openrouter": "openrouter.ai"}
# In tokens. Claude's differs by model, so one that litellm's table does not give is taken as the largest.
_OPENAI_MINIMUM = 1024
_CLAUDE_MINIMUM = 4096


@dataclass(frozen=True)
class PromptCache:
    """A start of `minimum` tokens is cached. `marker` goes on the system block, and `options` with the request.

    With `always_writes`, every request pays the dearer price of a write, and none is ever read back.
    """

    minimum: float = math.inf
    marker: dict[str, Any] = field(default_factory=dict)
    options: dict[str, Any] = field(default_factory=dict)
    always_writes: bool = False

    def for_changing_prompts(self) -> "PromptCache":
        """No two shortlists are alike, so nothing is marked: a write would cost more, and never be read."""
        return self if self.always_writes else PromptCache(options=self.options)


def prompt_cache(provider: str, model: str, listing: dict[str, Any]) -> PromptCache:
    """`listing` is the model's entry in litellm's table, in which a price for cached tokens is no promise of any."""
    if provider == "anthropic" or "claude" in model:
        minimum = listing.get("prompt_cache_min_tokens", _CLAUDE_MINIMUM)
        return PromptCache(minimum, marker={"cache_control": {"type": "ephemeral"}})
    if provider in ("openai", "azure") and listing.get("supports_prompt_cache_breakpoint"):
        explicit = {"mode": "explicit"}
        return PromptCache(_OPENAI_MINIMUM, {"prompt_cache_breakpoint": explicit}, {"prompt_cache_options": explicit})
    if re.search(r"\bgpt-\d", model) and listing.get("cache_creation_input_token_cost"):
        # From GPT-5.6 on, the implicit breakpoint follows the text, which no two requests share.
        return PromptCache(_OPENAI_MINIMUM, always_writes=True)
    if provider in ("openai", "azure") and listing:
        return PromptCache(_OPENAI_MINIMUM)
    if provider in ("gemini", "vertex_ai"):
        return PromptCache(listing.get("prompt_cache_min_tokens", math.inf))
    return PromptCache()


@cache
def litellm() -> Any:
    """litellm, kept from fetching prices, loading `.env`, reporting usage and printing."""
    os.environ.update(
        LITELLM_LOCAL_MODEL_COST_MAP="True",
        LITELLM_OFFLINE_MODE="true",
        LITELLM_MODE="PRODUCTION",
        LITELLM_TELEMETRY_DISABLED="true",
    )
    warnings.filterwarnings("ignore", ".*`ReadOnly` qualifier")  # pydantic, about litellm's own types
    warnings.filterwarnings("ignore", "Pydantic serializer warnings")  # about content in parts, which casekit reads
    import litellm as library

    library.suppress_debug_info = True
    logging.getLogger("LiteLLM").disabled = True
    # On Cohere's route it turns this finish reason into "stop", and keeps neither the reason nor the response.
    finish_reasons = getattr(library.litellm_core_utils.core_helpers, "_FINISH_REASON_MAP", None)
    if isinstance(finish_reasons, dict):
        finish_reasons["ERROR"] = "ERROR"
    return library


@dataclass(frozen=True)
class Vendor:
    """`route` is the model as litellm is given it, and `listed` says that litellm's table has it.

    `problem` says why the judge cannot be called from this environment, if it cannot.
    """

    provider: str
    model: str
    route: str
    api_base: str | None
    host: str
    key_variable: str | None
    listed: bool
    price: Price | None
    cache: PromptCache
    claude: bool
    structured: bool
    thinks: bool
    thinking_budget: int
    context: int | None
    retirement: str | None
    problem: str | None
    key: str | None = field(repr=False)

    @property
    def ollama(self) -> bool:
        return self.provider == _OLLAMA

    def scrub(self, message: str) -> str:
        """An error message without the key, whole or in part."""
        if self.key and self.key != NO_KEY:
            message = message.replace(self.key, "[key]")
            if len(self.key) >= 12:
                message = re.sub(rf"{re.escape(self.key[:8])}\S*|\S*{re.escape(self.key[-6:])}", "[key]", message)
        return re.sub(r"\bsk-\S+", "[key]", message)[:400]


def resolve(judge: HostedSettings) -> Vendor:
    library = litellm()
    # litellm's plain `ollama/` route drops the schema and the finish reason.
    route = re.sub("^ollama/", f"{_OLLAMA}/", judge.model)
    api_base = judge.api_base
    if ollama := route.startswith(f"{_OLLAMA}/"):
        api_base = (api_base or _OLLAMA_BASE).removesuffix("/v1")
    model, provider, needed_variables, base_url = _look_up_route(judge, route, api_base)
    family = provider.removesuffix("_chat")
    key_variables = [name for name in needed_variables if name.endswith("_API_KEY")] or [f"{family.upper()}_API_KEY"]
    key_variable = judge.api_key_env
    host = urlsplit(base_url).netloc if base_url else _HOSTS.get(family, f"{provider}'s own API")
    cloud = provider.startswith(_CLOUDS)
    if not key_variable and not api_base and not cloud and not host.startswith(("localhost", "127.")):
        key_variable = next((name for name in key_variables if os.environ.get(name)), key_variables[-1])
    key = os.environ.get(key_variable, "").strip() if key_variable else None if cloud else NO_KEY
    # A deployment's name says nothing of its price or its parameters.
    base_model = judge.base_model.removeprefix(f"{provider}/") if judge.base_model else model
    entry = {} if ollama else _listing(f"{provider}/{base_model}" if judge.base_model else route)
    claude = provider == "anthropic" or "claude" in base_model
    budget = _thinking_budget(judge, provider, model)
    return Vendor(
        provider=provider,
        model=model,
        route=route,
        api_base=api_base,
        host=host,
        key_variable=key_variable,
        listed=bool(entry),
        price=_price(judge, entry) or (Price(input=0, output=0) if ollama and not key_variable else None),
        cache=prompt_cache(provider, base_model, entry),
        claude=claude,
        structured=bool(api_base) or library.supports_response_schema(route),
        thinks=_thinks(judge, entry, claude),
        thinking_budget=budget,
        context=entry.get("max_input_tokens"),
        retirement=_retirement(f"{provider}/{base_model}", entry),
        problem=_problem(judge, provider, bool(base_url), bool(entry)) or _missing_key(key_variable, key),
        key=key,
    )


def _look_up_route(judge: HostedSettings, route: str, api_base: str | None) -> tuple[str, str, list[str], str | None]:
    """The model, its provider, the environment variables that litellm would read, and the base URL."""
    library = litellm()
    # With an empty environment, litellm names every variable that it would read and its default host.
    litellm_settings = {name: value for name, value in os.environ.items() if name.startswith("LITELLM_")}
    with environment(litellm_settings):
        try:
            model, provider, _, _ = library.get_llm_provider(route)
        except library.BadRequestError:
            raise InputError(
                f"judges: {quoted(judge.model)} is no local judge and names no vendor. "
                f"Write a hosted model as vendor/model, such as {RECOMMENDED[0]}."
            ) from None
        variables = library.validate_environment(route)["missing_keys"]
        return model, provider, variables, api_base or library.get_api_base(route, {})


def _problem(judge: HostedSettings, provider: str, has_host: bool, listed: bool) -> str | None:
    family = provider.removesuffix("_chat").upper()
    redirecting_variables = [f"{family}_API_BASE", f"{family}_BASE_URL", "USE_LITELLM_PROXY"]
    if provider.startswith(_CLOUDS) and judge.api_base:
        return f"{provider} would sign requests to api_base with your cloud credentials. Remove api_base."
    if not judge.api_base and (name := next(filter(os.environ.get, redirecting_variables), None)):
        return (
            f"{name} is set, which would send texts and the key to a host that corpus.yaml does not name. "
            "Unset it, or give this judge that host as api_base, with api_key_env."
        )
    if not has_host and provider in ("hosted_vllm", "lm_studio", "litellm_proxy", "openai_like", "azure"):
        return f"{provider} has no default host. Give this judge an api_base."
    if provider.startswith("azure") and judge.api_base and not judge.api_key_env:
        return "An api_base gets a key only if you name it. Give this judge `api_key_env: AZURE_API_KEY`."
    if judge.base_model and not listed and not judge.price:
        return f"litellm does not know the base_model {quoted(judge.base_model)}. Check it, or give a `price` too."
    for start, (module, package) in _NEEDED.items():
        if provider.startswith(start) and not (find_spec(module.partition(".")[0]) and find_spec(module)):
            return f"{provider} needs a package that is not installed. Run: pip install {package}"
    return None


def _missing_key(variable: str | None, key: str | None) -> str | None:
    return f"{variable} is not set. Run: {set_variable(variable, 'YOUR_KEY')}" if variable and not key else None


def _thinks(judge: HostedSettings, entry: dict[str, Any], claude: bool) -> bool:
    """Most Claude models that can think do so only when asked. Other vendors' do unasked."""
    if judge.reasoning_effort == "none" and entry.get("supports_none_reasoning_effort"):
        return False
    if entry.get("thinking_always_on") or entry.get("thinking_on_by_default"):
        return True
    asked = judge.reasoning_effort not in (None, "none")
    return asked or (bool(entry.get("supports_reasoning")) and not claude)


def _thinking_budget(judge: HostedSettings, provider: str, model: str) -> int:
    """Anthropic wants `max_tokens` above this."""
    if provider != "anthropic" or not judge.reasoning_effort:
        return 0
    try:
        parameters = litellm().get_optional_params(
            model=model, custom_llm_provider=provider, drop_params=True, reasoning_effort=judge.reasoning_effort
        )
    except (litellm().BadRequestError, ValueError):
        raise InputError(f"judges: {model} has no reasoning_effort {judge.reasoning_effort!r}. Try low.") from None
    return (parameters.get("thinking") or {}).get("budget_tokens", 0)


def _retirement(model: str, entry: dict[str, Any]) -> str | None:
    if not (day := entry.get("deprecation_date")):
        return None
    when = "was retired" if day <= date.today().isoformat() else "will be retired"
    return (
        f"{model} {when} on {day}. Another model's replies are bought anew, so start with one that has no such "
        f"date: {', '.join(RECOMMENDED)}. {HOW_CHOSEN}"
    )


def _listing(model: str) -> dict[str, Any]:
    """The model's entry in litellm's table; empty if it has none."""
    costs = litellm().model_cost
    provider, _, bare = model.partition("/")
    entry = costs.get(model) or costs.get(bare, {})
    return entry if model in costs or entry.get("litellm_provider", "").startswith(provider) else {}


def _price(judge: HostedSettings, entry: dict[str, Any]) -> Price | None:
    """The user's price or the listed one. Cached tokens keep their listed ratio to plain ones, unless given."""
    input_cost = entry.get("input_cost_per_token")
    output_cost = entry.get("output_cost_per_token")
    if not input_cost or not output_cost:  # the table also writes 0 for prices that it does not know
        return judge.price
    output_cost = max(output_cost, entry.get("output_cost_per_reasoning_token") or 0)
    price = judge.price or Price(input=input_cost * 1e6, output=output_cost * 1e6)
    table_keys = {"cached": "cache_read_input_token_cost", "cache_write": "cache_creation_input_token_cost"}
    cache = {key: price.input * entry[name] / input_cost for key, name in table_keys.items() if entry.get(name)}
    return price.model_copy(update=cache | price.model_dump(exclude_none=True))
