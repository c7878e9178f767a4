"""A hosted model as a classifier, through the judges' client and store."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from casekit.corpus.classes import Class
from casekit.corpus.masked_inputs import MaskedInputs
from casekit.corpus.masking import mask
from casekit.corpus.rubric import Rubric
from casekit.judges.hosted.jobs import Asking, Job
from casekit.judges.hosted.judge import Hosted
from casekit.judges.hosted.prompt import CLASSIFYING, Question
from casekit.judges.hosted.prompt_history import replies_to, standing
from casekit.judges.logged import Listed
from casekit.judges.protocol import Spending
from casekit.stats.answers import OPEN, State
from casekit.store.store import Store

MODES = ("llm", "llm-few-shot", "llm-names")
_EXAMPLE_CHARS = 300  # every call carries an example of each class, and pays for it


class Llm:
    """`job` says what has to be bought; `predict` only reads the store."""

    def __init__(self, mode: str, judge: Hosted, rubric: Rubric, store: Store) -> None:
        self.learns = mode == "llm-few-shot"
        self._judge = judge
        self._rubric = rubric
        self._store = store
        self._set_question([Class(name=name) for name in rubric.names] if mode == "llm-names" else rubric.classes)

    @property
    def identity(self) -> str:
        return self.question.asked

    def fit(self, texts: Sequence[str], targets: np.ndarray | csr_array, seed: int) -> None:
        """Few-shot takes one training text for each class: the one of median length."""
        if self.learns:
            classes = []
            for k, item in enumerate(self._rubric.classes):
                class_texts = [texts[i] for i in np.flatnonzero(targets == k).tolist()]
                class_texts.sort(key=lambda text: (len(text), text))
                median = class_texts[len(class_texts) // 2 :][:1]  # empty for a class with no training row
                example = mask(pd.Series(median, dtype="str")).str[:_EXAMPLE_CHARS].tolist()
                classes.append(item.model_copy(update={"examples": item.examples + example}))
            self._set_question(classes)

    def job(self, texts: Sequence[str], spending: Spending) -> Job:
        questions = self._standing()
        asking = Asking(self.question, self._masked_inputs(texts), replies_to(questions, self._store), questions)
        return Job.plan(asking, self._store, spending)

    def predict(self, texts: Sequence[str]) -> np.ndarray:
        """A reply that names no class is an off-list prediction; a call without a reply is no prediction."""
        masked_inputs = self._masked_inputs(texts)
        stored = replies_to(self._standing(), self._store)
        first = np.full(len(masked_inputs.keys), -1)
        for i, (key, text) in enumerate(zip(masked_inputs.keys, masked_inputs.texts, strict=True)):
            if (reply := stored.get(key)) and reply.state not in OPEN:
                classes = self.question.read(reply.raw, text)[1] if reply.state == State.ANSWERED else []
                first[i] = classes[0] if classes else len(self._rubric.classes)
        return first[masked_inputs.of_row]

    def _standing(self) -> list[Listed]:
        """Only lists with every class. To ask again by a test row's label, as judges are, would flatter the score."""
        return [own for own in standing(self.question, self._store) if len(own.names) == len(self._rubric.names)]

    def _set_question(self, classes: Sequence[Class]) -> None:
        self.question = Question(self._judge, self._rubric.model_copy(update={"classes": classes}), CLASSIFYING)

    def _masked_inputs(self, texts: Sequence[str]) -> MaskedInputs:
        return MaskedInputs.of(pd.Series(texts, dtype="str"), self._judge.max_chars)
