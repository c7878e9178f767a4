"""The `nli` judge, for labels that are about entailment and not about topic."""

from collections.abc import Sequence
from dataclasses import dataclass
from string import Formatter

import numpy as np

from casekit.corpus.rubric import NliTest, Rubric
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
        positions: dict[tuple[str, str], int] = {}
        try:
            templates = [template for test in tests for template in (test.premise, test.hypothesis)]
            names = sorted({part[1] for template in templates for part in Formatter().parse(template) if part[1]})
            pairs = [
                positions.setdefault(
                    (test.premise.format_map(parts), test.hypothesis.format_map(parts)), len(positions)
                )
                for parts in ({"text": text} | split_parts(text, names) for text in texts)
                for test in tests
            ]
        except (KeyError, ValueError, AttributeError, IndexError) as error:
            raise InputError(
                f"The rubric's `nli` templates need {quoted(error.args[0])}, which a text does not have. "
                "They can use {text} and, in braces, the columns listed under columns.text."
            ) from None
        read, pair_of = self.apply(self.model, list(positions)), np.reshape(pairs, (len(texts), -1))
        scores = read.values[pair_of].astype(np.float32)[
            :, np.arange(len(tests)), [OUTCOMES.index(test.outcome) for test in tests]
        ]
        # Accept a class that is a third as likely as the best; reject one under a tenth.
        return Grades(support_of(scores, accept=np.log(3), reject=np.log(10)), read.cut[pair_of].any(1))
