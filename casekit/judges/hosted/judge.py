"""The hosted judge."""

from collections.abc import Mapping, Sequence

import numpy as np

from casekit.analysis.answers import Answers, State
from casekit.corpus.corpus import Corpus
from casekit.corpus.outgoing import Outgoing
from casekit.judges.hosted import buying
from casekit.judges.hosted.jobs import Job
from casekit.judges.hosted.prompt import Explaining, Question
from casekit.judges.hosted.prompt_history import as_first_asked, earlier_replies, set_aside, stored_replies
from casekit.judges.hosted.replies import parse_reason
from casekit.judges.hosted.settings import HostedSettings
from casekit.judges.logged import logged_answers, reviewed_rows
from casekit.judges.protocol import Judge, Request
from casekit.store.log import Answer
from casekit.store.store import Store


class Hosted(HostedSettings, Judge):
    @property
    def aliases(self) -> list[str]:
        return [self.name, self.model, *filter(None, [self.base_model])]

    def describe(self) -> str:
        return f"hosted, {self.model}, temperature {self.temperature:g}"

    def answers(self, corpus: Corpus, store: Store) -> Answers:
        return self._answers(corpus, stored_replies(Question(self, corpus.rubric), store))

    def earlier_wordings(self, corpus: Corpus, store: Store) -> list[tuple[str, Answers]]:
        question = as_first_asked(Question(self, corpus.rubric), store)
        return [(why, self._answers(corpus, replies)) for why, replies in earlier_replies(question, store)]

    def cost_per_text(self, corpus: Corpus, store: Store) -> float | None:
        replies = stored_replies(Question(self, corpus.rubric), store)
        costs = [reply.cost for reply in replies.values() if reply.state == State.ANSWERED]
        known = [cost for cost in costs if cost is not None]
        return sum(known) / len(known) if known else None

    def _answers(self, corpus: Corpus, replies: Mapping[str, Answer]) -> Answers:
        outgoing = corpus.outgoing(self.max_chars)
        state, accept = logged_answers(replies, outgoing, corpus.rubric, Question(self, corpus.rubric).read)
        rows, reviewed = outgoing.of_row, reviewed_rows(replies, outgoing)
        return Answers(self.name, "hosted", state[rows], accept[rows], cut=outgoing.cut, reviewed=reviewed)

    def plan(self, request: Request) -> Job:
        corpus = request.corpus
        question, outgoing = Question(self, corpus.rubric), corpus.outgoing(self.max_chars)
        job = Job.plan(question, outgoing, request.store, request.spending, request.rows, request.seed)
        others = [judge for judge in corpus.config.judges if isinstance(judge, Hosted)]
        current = [as_first_asked(Question(judge, corpus.rubric), request.store) for judge in others]
        job.notes += set_aside(job.client.question, job.left, current, request.store)
        job.why, job.owner = request.why, corpus.owner
        if job.outdated:
            job.notes.append(
                f"{self.name}: {job.outdated:,} texts that it has answered are bought again, because they are now "
                "cleaned otherwise: by `strip`, by masking more, or by reading HTML or a chat as its text."
            )
        return job

    def plan_reasons(self, request: Request, labels: np.ndarray) -> Job:
        question, outgoing = Explaining(self, request.corpus.rubric), self._with_labels(request.corpus)
        job = Job.plan(question, outgoing, request.store, request.spending, labels)
        job.name = f"{self.name}, explaining"
        job.why, job.owner = "explain", request.corpus.owner
        return job

    def reasons(self, corpus: Corpus, store: Store) -> np.ndarray | None:
        if not (stored := stored_replies(Explaining(self, corpus.rubric), store)):
            return None
        said = {key: parse_reason(reply.raw) for key, reply in stored.items() if reply.state == State.ANSWERED}
        outgoing = self._with_labels(corpus)
        return np.array([said.get(key, "") for key in outgoing.keys], dtype=object)[outgoing.of_row]

    def _with_labels(self, corpus: Corpus) -> Outgoing:
        outgoing = corpus.outgoing(self.max_chars)
        return outgoing.under(corpus.labels.row, corpus.label_table["label"])

    @classmethod
    def approve(cls, works: Sequence[Job], request: Request) -> None:
        buying.approve(works, request.spending, request.budget)

    @classmethod
    def run(cls, works: Sequence[Job], request: Request) -> None:
        buying.buy(works, request.store, request.spending, request.budget)
