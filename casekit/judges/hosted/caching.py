"""How a vendor caches the start that all of a judge's requests share, and what a request must say to earn that.

litellm's table has a price for cached tokens on many models that cache nothing unasked, so a price is no promise.
"""

import math
import re
from dataclasses import dataclass, field
from typing import Any

# In tokens. Claude's differs by model, so one that litellm's table does not give is taken as the largest.
_OPENAI_MINIMUM, _CLAUDE_MINIMUM = 1024, 4096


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
    """`listing` is the model's entry in litellm's table."""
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
