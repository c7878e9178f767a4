"""What litellm knows of a hosted model: its host, key, price and parameters."""

import logging
import os
import re
import warnings
from dataclasses import dataclass, field
from functools import cache
from typing import Any
from unittest.mock import patch
from urllib.parse import urlsplit

from casekit.errors import InputError, quoted
from casekit.judges.hosted.settings import HostedSettings, Price

# Given no key, litellm takes one from the environment, even for another host.
NO_KEY = "no-key"

_CLOUDS = ("bedrock", "sagemaker", "vertex_ai")  # they sign with the machine's cloud credentials
_HOSTS = {"anthropic": "api.anthropic.com", "cohere": "api.cohere.ai", "openrouter": "openrouter.ai"}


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
    import litellm as library

    library.suppress_debug_info = True
    logging.getLogger("LiteLLM").disabled = True
    return library


@dataclass(frozen=True)
class Vendor:
    """`problem` says why the judge cannot be called from this environment, if it cannot."""

    provider: str
    model: str
    host: str
    key_variable: str | None
    price: Price | None
    structured: bool
    reasons: bool
    context: int | None
    problem: str | None
    key: str | None = field(repr=False)

    def scrub(self, message: str) -> str:
        """An error message without the key, whole or in part."""
        if self.key and self.key != NO_KEY:
            message = message.replace(self.key, "[key]")
            if len(self.key) >= 12:
                message = re.sub(rf"{re.escape(self.key[:8])}\S*|\S*{re.escape(self.key[-6:])}", "[key]", message)
        return re.sub(r"\bsk-\S+", "[key]", message)[:400]


def resolve(judge: HostedSettings) -> Vendor:
    library = litellm()
    # With an empty environment, litellm names every variable that it would read and its default host.
    with patch.dict(os.environ, {k: v for k, v in os.environ.items() if k.startswith("LITELLM_")}, clear=True):
        try:
            model, provider, _, _ = library.get_llm_provider(judge.model)
        except library.BadRequestError:
            raise InputError(
                f"judges: {quoted(judge.model)} is no local judge and names no vendor. "
                "Write a hosted model as vendor/model, such as openai/gpt-4o-mini."
            ) from None
        needed = library.validate_environment(judge.model)["missing_keys"]
        base = judge.api_base or library.get_api_base(judge.model, {})
    family = provider.removesuffix("_chat")
    keys = [name for name in needed if name.endswith("_API_KEY")] or [f"{family.upper()}_API_KEY"]
    variable = judge.api_key_env
    host = urlsplit(base).netloc if base else _HOSTS.get(family, f"{provider}'s own API")
    cloud = provider.startswith(_CLOUDS)
    if not variable and not judge.api_base and not cloud and not host.startswith(("localhost", "127.")):
        variable = next((name for name in keys if os.environ.get(name)), keys[-1])
    key = os.environ.get(variable, "").strip() if variable else None if cloud else NO_KEY

    problem = None
    moved = [f"{family.upper()}_{end}" for end in ("API_BASE", "BASE_URL")] + ["USE_LITELLM_PROXY"]
    if cloud and judge.api_base:
        problem = f"{provider} would sign requests to api_base with your cloud credentials. Remove api_base."
    elif not judge.api_base and (name := next(filter(os.environ.get, moved), None)):
        problem = (
            f"{name} is set, which would send texts and the key to a host that corpus.yaml does not name. "
            "Unset it, or give this judge that host as api_base, with api_key_env."
        )
    elif not base and (provider in ("hosted_vllm", "lm_studio", "litellm_proxy", "openai_like", "azure")):
        problem = f"{provider} has no default host. Give this judge an api_base."
    elif variable and not key:
        problem = f"{variable} is not set. Run: export {variable}=YOUR_KEY"
    structured = bool(judge.api_base) or library.supports_response_schema(judge.model)
    reasons = library.supports_reasoning(judge.model) and (provider != "anthropic" or judge.reasoning_effort)
    price = judge.price or _listed_price(judge.model)
    return Vendor(
        provider,
        model,
        host,
        variable,
        price,
        structured,
        bool(reasons),
        _listing(judge.model).get("max_input_tokens"),
        problem,
        key,
    )


def _listing(model: str) -> dict[str, Any]:
    """The model's entry in litellm's table; empty if it has none."""
    costs = litellm().model_cost
    provider, _, bare = model.partition("/")
    entry = costs.get(model) or costs.get(bare, {})
    return entry if model in costs or entry.get("litellm_provider", "").startswith(provider) else {}


def _listed_price(model: str) -> Price | None:
    entry = _listing(model)
    per_token = entry.get("input_cost_per_token", 0), entry.get("output_cost_per_token", 0)
    if not all(per_token):  # the table also writes 0 for prices that it does not know
        return None
    output = max(per_token[1], entry.get("output_cost_per_reasoning_token") or 0)
    return Price(input=per_token[0] * 1e6, output=output * 1e6)
