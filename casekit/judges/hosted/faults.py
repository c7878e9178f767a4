"""What a failed call, or a run of unusable replies, means for the user."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field

from casekit.judges.hosted.vendor import Vendor
from casekit.stats.answers import State
from casekit.store.log import Answer
from casekit.web import LONGEST_WAIT, retry_after

BAD_REQUEST = (400, 413, 422)
FORBIDDEN = 403  # a key without the right, or else the moderation of one text
_TEMPLATE_FAULT = 500  # as llama.cpp and Ollama report what they find while they lay out the prompt
_TEXT_REFUSAL = re.compile(
    r"(?i)content[_ ]?(filter|policy|management)|ResponsibleAI|invalid_prompt|content exists risk|PROHIBITED_CONTENT"
    r"|moderation|(input|prompt|content) (was |is )?flagged"
)
_OVER_CONTEXT = re.compile(
    r"(?i)context[_ ]?(length|size|window)|(prompt|input) is too long|max.model.len"
    r"|max_(new_)?tokens\W+ (is too large|must be <)"
)
_NO_SYSTEM_ROLE = re.compile(
    r"(?i)\bsystem\W{1,3}(role|message|prompt)|(support|role)\W{1,3}system|developer instruction|roles must alternate"
    r"|\buser\W{1,3}(and|or)\W{1,3}assistant"
)
_OUT_OF_CREDIT = "The account at {host} is out of credit. Add some, and run again."
_BAD_KEY = "{host} refused the key in {variable}. Set it to a valid key."
# What vendors say, under whatever status, when the account or the key is at fault; and what the user can do.
_ACCOUNT_FAULTS = {
    r"insufficient[_ ](quota|credits)|credit balance|credits are depleted": _OUT_OF_CREDIT,
    r"API usage limits|billing.hard.limit|key limit exceeded": (
        "The account at {host} has reached its spending limit. Raise it there, and run again."
    ),
    r"key (has |is )?expired": "The key in {variable} has expired. Get a new one from {host}.",
    r"API key not valid|API_KEY_INVALID": _BAD_KEY,
}
_FIXES = {
    State.CUT_OFF: "Raise this judge's `max_tokens`, or lower its `reasoning_effort`",
    State.EMPTY: "The model may have used up its tokens on thinking: raise `max_tokens`, or choose another model",
    State.UNPARSABLE: "The model does not keep to the JSON form: choose a larger one, or a server that takes a schema",
    State.OFF_LIST: "It names classes off the list: add its spellings to `mapping`, or choose a larger model",
    State.REFUSED: "The vendor will not take these texts: choose another, or lower `max_chars` if they are too long",
}
_REASONS_SHOWN = 3  # of the vendor's, each of which may fill several lines
_TOLERATED_SHARE = 0.1
_MIN_UNUSABLE = 3  # the floors allow a tenth of replies to fail
EVIDENCE = 8  # replies with one count. Texts whose lengths differ do not tie so often by chance
_SMALLEST_CONTEXT = 512  # a constant under this is a server's placeholder
_MOST_BYTES_A_TOKEN = 4.5  # English has about 4
_LEAST_SPREAD = 20  # bytes between the shortest and the longest of those prompts: several tokens in any script


@dataclass
class CallError(Exception):
    """A call without a reply. `status` is None when it may have been served, and so billed.

    `message` is safe to show. `detail` is all that the vendor said, and may hold the key.
    """

    status: int | None
    message: str
    headers: Mapping[str, str] | None = None
    detail: str = field(default="", repr=False)

    @property
    def pause(self) -> float | None:
        """The seconds that the vendor asks for: in Retry-After or, as Gemini does, in the body."""
        if (seconds := retry_after(self.headers)) is not None:
            return seconds
        delay = re.search(r"retryDelay\W+(\d+(?:\.\d+)?)s", self.detail)
        return float(delay[1]) if delay else None

    @property
    def refuses_text(self) -> bool:
        return self.status in (*BAD_REQUEST, FORBIDDEN) and bool(_TEXT_REFUSAL.search(self.detail))

    @property
    def exceeds_context(self) -> bool:
        return self.status in (*BAD_REQUEST, _TEMPLATE_FAULT) and bool(_OVER_CONTEXT.search(self.detail))

    @property
    def lacks_system_role(self) -> bool:
        return self.status in (*BAD_REQUEST, _TEMPLATE_FAULT) and bool(_NO_SYSTEM_ROLE.search(self.detail))


def refuses_text(detail: str) -> bool:
    """Whether an error is about this one text, so that asking again would get the same."""
    return bool(_TEXT_REFUSAL.search(detail) or _OVER_CONTEXT.search(detail))


def account_fault(detail: str, vendor: Vendor) -> str | None:
    """The fix, if this is what a vendor says of an account or a key that no request can use."""
    for pattern, fix in _ACCOUNT_FAULTS.items():
        if re.search(pattern, detail, re.IGNORECASE):
            return fix.format(host=vendor.host, variable=vendor.key_variable or "api_key_env")
    return None


def fatal(error: CallError, vendor: Vendor) -> str | None:
    """The fix for an error that trying again cannot cure."""
    # Gemini words its per-minute limit as OpenAI words an empty account.
    throttled = error.pause is not None or "RESOURCE_EXHAUSTED" in error.detail
    if about_account := account_fault(error.detail, vendor):
        fix = about_account
    elif error.status == 402 or ("current quota" in error.detail and not throttled):
        fix = _OUT_OF_CREDIT.format(host=vendor.host)
    elif error.status == 401 and vendor.key_variable:
        fix = _BAD_KEY.format(host=vendor.host, variable=vendor.key_variable)
    elif error.status == 401:
        fix = f"{vendor.host} wants a key. Name the variable that holds it with api_key_env."
    elif error.status == 404:
        pull = f", or run: ollama pull {vendor.model}" if vendor.ollama else "."
        fix = f"{vendor.host} does not know the model {vendor.model!r}. Check `model` and `api_base`{pull}"
    elif vendor.provider == "azure" and re.search(r"(?i)unsupported.*'(max_tokens|temperature)'", error.detail):
        fix = "A deployment's name does not say which model it is. Name that, as in `base_model: gpt-6-luna`."
    elif error.status == 429 and "PerDay" in error.detail:
        fix = f"The day's quota at {vendor.host} is used up. Run again tomorrow."
    elif (error.pause or 0) > LONGEST_WAIT:
        fix = f"{vendor.host} asks for a pause of {(error.pause or 0) / 60:.0f} minutes. Run again after it."
    else:
        return None
    return f"{fix} It said: {error.message}"


def larger_context(vendor: Vendor) -> str:
    more_room = "Choose a model with a longer context"
    if vendor.api_base and not vendor.ollama:  # casekit itself tells Ollama how much it needs
        settings = "ctx-size in llama.cpp, max-model-len in vLLM, OLLAMA_CONTEXT_LENGTH in Ollama"
        more_room = f"Raise the server's context ({settings})"
    less = "a `shortlist`, shorter descriptions, or this judge's `max_chars` and `max_tokens`"
    return f"{more_room}; or send less, by {less}."


def what_to_check(error: CallError, vendor: Vendor) -> str:
    """After several texts in a row have failed so."""
    if error.exceeds_context:
        return f"The requests do not fit the model's context. {larger_context(vendor)}"
    if error.status == FORBIDDEN:
        return f"Check that the key in {vendor.key_variable or 'api_key_env'} may use this model."
    if error.status in BAD_REQUEST:
        return "It refuses the requests. Check its `model` and other settings against what it says."
    if error.status:
        return "It keeps failing. Look at its log, or run again later."
    return f"Check its `model` and `api_base`, and that the server is up{' (ollama serve)' if vendor.ollama else ''}."


def commonest_reasons(messages: Iterable[str]) -> str:
    reasons = Counter(message[:400] for message in messages)
    return ", ".join(repr(reason) for reason, _ in reasons.most_common(_REASONS_SHOWN))


def why_unanswered(refusals: Sequence[str], errors: Sequence[str]) -> str | None:
    """In the vendor's words, to follow the judge's name."""
    parts = []
    if refusals:
        parts.append(f"refused {len(refusals):,} of the texts, saying: {commonest_reasons(refusals)}")
    if errors:
        parts.append(f"failed on {len(errors):,} of the texts, which the next run retries: {commonest_reasons(errors)}")
    return "; and ".join(parts) or None


def keeps_failing(replies: Iterable[tuple[State, str]]) -> str | None:
    """If many replies are unusable: one of them, and what to change."""
    counts: Counter[State] = Counter()
    samples = {}
    for state, raw in replies:
        counts[state] += 1
        samples[state] = raw
    unusable = sum(counts[state] for state in _FIXES)
    if unusable < max(_MIN_UNUSABLE, _TOLERATED_SHARE * counts.total()):
        return None
    commonest = max(_FIXES, key=lambda state: counts[state])
    return (
        f"{unusable:,} of {counts.total():,} replies are unusable, most of them {commonest.name.lower()}, such as "
        f"{samples[commonest][:200]!r}. {_FIXES[commonest]}. --retry-failed buys those again."
    )


def with_cut_prompts(replies: Mapping[str, Answer], prompt_bytes: Callable[[], Mapping[str, int]]) -> list[str]:
    """The keys of the replies whose prompts were cut. `prompt_bytes` gives the size of each one that is known.

    A server that cuts without saying so counts the same number of tokens for every prompt that is over its context.
    That alone is not enough, since short texts often tie; nor is a low count, since tokenizers differ and some servers
    leave out what they had cached. Together they are.
    """
    counts = {key: reply.input_tokens for key, reply in replies.items() if reply.input_tokens}
    most = max(counts.values(), default=0)
    at_most = [key for key, count in counts.items() if count == most]
    if most < _SMALLEST_CONTEXT or len(at_most) < EVIDENCE:
        return []

    sizes = prompt_bytes()
    too_long = [sizes[key] for key in at_most if sizes.get(key, 0) > _MOST_BYTES_A_TOKEN * most]
    if len(too_long) < EVIDENCE or max(too_long) - min(too_long) < _LEAST_SPREAD:
        return []
    shortest = min(too_long)
    counts_vary = any(count < most and sizes.get(key, 0) > shortest for key, count in counts.items())
    return [] if counts_vary else at_most
