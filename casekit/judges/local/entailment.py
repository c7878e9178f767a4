"""The `nli` judge, for labels that are about entailment and not about topic."""

from collections.abc import Sequence
from dataclasses import dataclass
from string import Formatter

import numpy as np

from casekit.corpus.classes import NliTest
from casekit.corpus.rubric import Rubric
from casekit.corpus.text import split_parts
from casekit.errors import InputError, quoted
from casekit.judges.local.matching import Fit
from casekit.judges.local.models import OUTCOMES, Apply, Entailer, Model
from casekit.judges.local.support import Grades, support_of

NLI_MODEL = "facebook/bart-large-mnli"


@dataclass
class EntailmentJudge:
    """Tests each class's `nli` inference; without one, that the text is about the class."""

    rubric: Rubric
    apply: Apply
    model: Entailer

    @property
    def models(self) -> Sequence[Model]:
        return [self.model]

    def fit(self, texts: Sequence[str]) -> Fit:
        return {}

    def judge(self, texts: Sequence[str], fit: Fit) -> Grades:
        tests = [
            item.nli or NliTest(hypothesis=f"This text is about {item.words}.".replace("{", "{{").replace("}", "}}"))
            for item in self.rubric.classes
        ]
        pairs, pair_of = _distinct_pairs(texts, tests)
        reading = self.apply(self.model, pairs)
        log_probabilities = reading.values[pair_of].astype(np.float32)  # texts by classes by outcomes
        outcomes = [OUTCOMES.index(test.outcome) for test in tests]
        scores = log_probabilities[:, np.arange(len(tests)), outcomes]
        # Accept a class that is a third as likely as the best; reject one under a tenth.
        return Grades(support_of(scores, accept=np.log(3), reject=np.log(10)), reading.cut[pair_of].any(1))


def _distinct_pairs(texts: Sequence[str], tests: Sequence[NliTest]) -> tuple[list[tuple[str, str]], np.ndarray]:
    """The (premise, hypothesis) pairs to read, and texts by tests, which of them each needs."""
    positions: dict[tuple[str, str], int] = {}
    pair_of = []
    try:
        templates = [template for test in tests for template in (test.premise, test.hypothesis)]
        fields = sorted({field for template in templates for _, field, _, _ in Formatter().parse(template) if field})
        for text in texts:
            parts = {"text": text} | split_parts(text, fields)
            for test in tests:
                pair = test.premise.format_map(parts), test.hypothesis.format_map(parts)
                pair_of.append(positions.setdefault(pair, len(positions)))
    except (KeyError, ValueError, AttributeError, IndexError) as error:
        raise InputError(
            f"The classes' `nli` templates need {quoted(error.args[0])}, which a text does not have. "
            "They can use {text} and, in braces, the columns listed under columns.text."
        ) from None
    return list(positions), np.reshape(pair_of, (len(texts), -1))
