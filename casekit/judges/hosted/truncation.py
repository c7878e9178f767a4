"""Telling that a server cuts prompts without saying so, from the tokens that it reports.

Such a server counts the same number for every prompt that is over its context, whatever the text. That alone is not
enough, since short texts often tie; nor is a low count, since tokenizers differ and some servers leave out what they
had cached. Together they are.
"""

from collections.abc import Callable, Mapping

from casekit.store.log import Answer

EVIDENCE = 8  # replies with one count. Texts whose lengths differ do not tie so often by chance
_SMALLEST_CONTEXT = 512  # a constant under this is a server's placeholder
_MOST_BYTES_A_TOKEN = 4.5  # English has about 4
_LEAST_SPREAD = 20  # bytes between the shortest and the longest of those prompts: several tokens in any script


def with_cut_prompts(replies: Mapping[str, Answer], prompt_bytes: Callable[[], Mapping[str, int]]) -> list[str]:
    """The keys of the replies whose prompts were cut. `prompt_bytes` gives the size of each one that is known."""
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
