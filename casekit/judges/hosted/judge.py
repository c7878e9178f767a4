"""The hosted judge."""

from collections.abc import Sequence

import numpy as np

from casekit.analysis.answers import Answers, State, set_matrix
from casekit.cleaning.stripping import Stripper
from casekit.corpus.config import Strip
from casekit.corpus.corpus import Corpus
from casekit.corpus.masking import mask, mask_fixed_shapes, mask_numbers
from casekit.corpus.outgoing import Outgoing
from casekit.judges.hosted import buying
from casekit.judges.hosted.jobs import Job, read_replies
from casekit.judges.hosted.prompt import Explaining, Question
from casekit.judges.hosted.prompt_history import as_first_asked, set_aside
from casekit.judges.hosted.replies import parse_reason
from casekit.judges.hosted.settings import HostedSettings
from casekit.judges.protocol import Judge, Request
from casekit.store.store import Store


class Hosted(HostedSettings, Judge):
    @property
    def aliases(self) -> list[str]:
        return [self.name, self.model, *filter(None, [self.base_model])]

    def describe(self) -> str:
        return f"hosted, {self.model}, temperature {self.temperature:g}"

    def answers(self, corpus: Corpus, store: Store) -> Answers:
        outgoing = corpus.outgoing(self.max_chars)
        states, sets = read_replies(Question(self, corpus.rubric), outgoing, store)
        accept = set_matrix(sets, len(corpus.rubric.classes))[outgoing.of_row]
        return Answers(self.name, "hosted", states[outgoing.of_row], accept, cut=outgoing.cut)

    def plan(self, request: Request) -> Job:
        corpus = request.corpus
        question, outgoing = Question(self, corpus.rubric), corpus.outgoing(self.max_chars)
        job = Job.plan(question, outgoing, request.store, request.spending, request.rows, request.seed)
        others = [judge for judge in corpus.config.judges if isinstance(judge, Hosted)]
        current = [as_first_asked(Question(judge, corpus.rubric), request.store) for judge in others]
        job.notes += set_aside(job.client.question, job.left, current, request.store)
        if remasked := self._remasked(job, corpus, request.store):
            job.notes.append(
                f"{self.name}: {remasked:,} texts that it has answered are bought again, because they are now "
                "cleaned otherwise: by `strip`, by masking more, or by reading HTML or a chat as its text."
            )
        return job

    def plan_reasons(self, request: Request, labels: np.ndarray) -> Job:
        question, outgoing = Explaining(self, request.corpus.rubric), self._with_labels(request.corpus)
        job = Job.plan(question, outgoing, request.store, request.spending, labels)
        job.name = f"{self.name}, explaining"
        return job

    def reasons(self, corpus: Corpus, store: Store) -> np.ndarray | None:
        if not (stored := store.replies(as_first_asked(Explaining(self, corpus.rubric), store).asked)):
            return None
        said = {key: parse_reason(raw) for key, (state, raw) in stored.items() if state == State.ANSWERED}
        outgoing = self._with_labels(corpus)
        return np.array([said.get(key, "") for key in outgoing.keys], dtype=object)[outgoing.of_row]

    def _with_labels(self, corpus: Corpus) -> Outgoing:
        outgoing = corpus.outgoing(self.max_chars)
        return outgoing.under(corpus.labels.row, corpus.label_table["label"])

    @classmethod
    def approve(cls, works: Sequence[Job], request: Request) -> None:
        buying.approve(works, request.spending)

    @classmethod
    def run(cls, works: Sequence[Job], request: Request) -> None:
        buying.buy(works, request.store, request.spending)

    def _remasked(self, job: Job, corpus: Corpus, store: Store) -> int:
        """How many of the texts left have a reply from when less was stripped or masked."""
        if not job.left or not (replies := store.replies(job.client.question.asked)):
            return 0
        rows = np.flatnonzero(job.rows_left())
        source = corpus.source_texts.iloc[rows]
        earlier = [Outgoing.of(source, self.max_chars, masking) for masking in (mask_fixed_shapes, mask_numbers, mask)]
        for strip in (Strip(), Strip(patterns=corpus.strip.patterns), corpus.gist_strip) if corpus.gist_strip else ():
            texts = Stripper(corpus, strip).texts(rows)
            earlier += [Outgoing.of(texts, self.max_chars, masking) for masking in (mask_numbers, mask)]
        answered = np.any([before.rows_with(replies.keys() - set(job.left)) for before in earlier], axis=0)
        return len(np.unique(job.outgoing.of_row[rows][answered]))
