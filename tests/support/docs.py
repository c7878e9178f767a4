"""The examples in the docs, for tests to run as they stand."""

import re
import shlex

from tests.conftest import ROOT

GUIDES = ("walkthrough.md", "training.md", "research.md", "mapping.md")  # these follow real files
JARGON = re.compile(
    r"(?i)\b(practice|screen|contested|spent|strat(?:um|a)|unmeasured|picked|rubric|decoy|not certified)"
)
# These counts rest on the local models, whose arithmetic differs a little between CPUs. Other numbers must be exact.
_MODEL_COUNT = re.compile(r"[\d,]+(?= of the [\d,]+ labels first| more\. That is)")
_NUMBER = re.compile(r"\d[\d,.]*")


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(), re.S | re.M)


def python_blocks(page):
    return blocks(ROOT / "docs" / page, "python")


def console_examples(page):
    """Each command in the page's `console` blocks, as its arguments and the lines quoted under it."""
    for block in blocks(page, "console"):
        for example in re.split(r"^\$ ", block, flags=re.M)[1:]:
            command, *quoted = example.splitlines()
            program, *arguments = shlex.split(command, comments=True)
            if program == "casekit":
                yield arguments, [line for line in quoted if line.strip()]


def is_printed(quoted, output, any_numbers=False):
    def words(line):
        return (_NUMBER if any_numbers else _MODEL_COUNT).sub("N", line).split()

    def counts(line):
        return [int(count.replace(",", "")) for count in _MODEL_COUNT.findall(line)]

    return any(
        all(abs(a - b) <= max(3, 0.03 * a) for a, b in zip(counts(quoted), counts(line), strict=True))
        for line in output.splitlines()
        if words(line) == words(quoted)
    )
