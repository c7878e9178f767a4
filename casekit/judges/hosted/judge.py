"""The hosted judge."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
from scipy.sparse import csr_array

from casekit.corpus.corpus import Corpus
from casekit.corpus.masked_inputs import MaskedInputs
from casekit.judges.hosted import buying
from casekit.judges.hosted.jobs import Asking, Job
from casekit.judges.hosted.prompt import Explaining, Question
from casekit.judges.hosted.prompt_history import (
    as_first_asked,
    earlier_replies,
    set_aside,
    stored_replies,
    whole_list_replies,
    without_earlier_names,
)
from casekit.judges.hosted.replies import parse_reason
from casekit.judges.hosted.settings import HostedSettings
from casekit.judges.hosted.shortlists import Shortlists
from casekit.judges.logged import reviewed_rows
from casekit.judges.protocol import Judge, Request
from casekit.stats.answers import Answers, State
from casekit.stats.sets import one_hot, ones, without
from casekit.store.arrays import shown_matrix
from casekit.store.log import Answer
from casekit.store.store import ANSWERED_BY, Store


class Hosted(HostedSettings, Judge):
    takes_shortlists = True

    @property
    def aliases(self) -> list[str]:
        return [self.name, self.model, *filter(None, [self.base_model])]

    def describe(self) -> str:
        return f"hosted, {self.model}"

    def as_sent(self, corpus: Corpus, store: Store) -> list[str]:
        replies = self._asking(corpus, store).replies.values()
        sent = store.sent({reply.question for reply in replies if reply.state == State.ANSWERED})
        temperatures = {
            f"temperature {own['temperature']:g}" if "temperature" in own else "no temperature sent" for own in sent
        }
        versions = {f"answered by {own[ANSWERED_BY]}" for own in sent if own.get(ANSWERED_BY)}
        return sorted(temperatures) + sorted(versions)

    def answers(self, corpus: Corpus, store: Store) -> Answers:
        return self._answers(corpus, self._asking(corpus, store))

    def earlier_wordings(self, corpus: Corpus, store: Store) -> list[tuple[str, Answers]]:
        earlier = earlier_replies(self._as_asked(corpus, store), store)
        return [(why, self._answers(corpus, self._asking(corpus, store, replies=replies))) for why, replies in earlier]

    def cost_per_text(self, corpus: Corpus, store: Store) -> float | None:
        replies = store.log.replies(self._as_asked(corpus, store).asked)
        costs = [reply.cost for reply in replies.values() if reply.state == State.ANSWERED]
        known = [cost for cost in costs if cost is not None]
        return sum(known) / len(known) if known else None

    def plan(self, request: Request) -> Job:
        corpus = request.corpus
        store = request.store
        job = Job.plan(self._asking(corpus, store, request), store, request.spending, request.rows, request.seed)
        others = [judge for judge in corpus.config.judges if isinstance(judge, Hosted)]
        current = [judge._as_asked(corpus, store, request) for judge in others]
        job.notes += set_aside(
            job.client.question, {job.masked_inputs.source_of[key] for key in job.left}, current, store
        )
        job.why = request.why
        job.dataset_id = corpus.dataset_id
        job.shortlist = corpus.shortlist
        if job.outdated:
            reason = (
                "they are now cleaned otherwise: by `strip`, by masking more, or by reading HTML or a chat as its text"
            )
            if corpus.shortlist:
                reason = (
                    "their label was not on their shortlist, a class on it has changed, or they are cleaned otherwise"
                )
            job.notes.append(
                f"{self.name}: {job.outdated:,} texts that it has answered are bought again, because {reason}."
            )
        return job

    def plan_reasons(self, request: Request, labels: np.ndarray) -> Job:
        corpus = request.corpus
        store = request.store
        question = self._question(corpus, Explaining)
        asking = Asking(question, self._with_labels(corpus), self._explanations(corpus, store))
        if corpus.shortlist:
            lists = Shortlists(corpus, corpus.masked_inputs(self.max_chars), store)
            by_text = lists.by_text(lists.to_ask(corpus.labels.row[labels], request.line_up))
            asking = asking._replace(question=replace(question, shortlists=by_text), new_lists=lists.new)
        job = Job.plan(asking, store, request.spending, labels)
        job.name = f"{self.name}, explaining"
        job.why = "explain"
        job.dataset_id = corpus.dataset_id
        job.shortlist = corpus.shortlist
        return job

    def reasons(self, corpus: Corpus, store: Store) -> np.ndarray | None:
        if not (stored := self._explanations(corpus, store)):
            return None
        said = {key: parse_reason(reply.raw) for key, reply in stored.items() if reply.state == State.ANSWERED}
        masked_inputs = self._with_labels(corpus)
        return np.array([said.get(key, "") for key in masked_inputs.keys], dtype=object)[masked_inputs.of_row]

    def _question(self, corpus: Corpus, kind: type[Question] = Question) -> Question:
        return kind(self, corpus.rubric, shortlists={} if corpus.shortlist else None)

    def _as_asked(self, corpus: Corpus, store: Store, request: Request | None = None) -> Question:
        question = self._question(corpus)
        if "time" in corpus.rows:
            question = without_earlier_names(question, store, request.renamed() if request else {})
        return as_first_asked(question, store)

    def prompt(self, corpus: Corpus, store: Store) -> str:
        return self._as_asked(corpus, store).prompt

    def _asking(
        self, corpus: Corpus, store: Store, request: Request | None = None, replies: Mapping[str, Answer] | None = None
    ) -> Asking:
        """With the stored replies, or with these. The texts of a `request` that have none get a shortlist to ask."""
        question = self._as_asked(corpus, store, request)
        masked_inputs = corpus.masked_inputs(self.max_chars)
        own = store.log.replies(question.asked) if replies is None else replies
        if not corpus.shortlist:
            return Asking(question, masked_inputs, own)

        lists = Shortlists(corpus, masked_inputs, store)
        on_whole_list = lists.holding_on_whole_list(
            question, whole_list_replies(question, store) if replies is None else {}
        )
        in_batches = {key for batch in store.open_batches(question.asked) for key in batch.texts}
        chosen = lists.in_use(question, own.keys() | in_batches)
        if request:
            rows = np.arange(len(corpus))[request.rows]
            is_settled = masked_inputs.rows_with(on_whole_list) | np.isin(masked_inputs.of_row, list(chosen))
            chosen |= lists.to_ask(rows[~is_settled[rows]], request.line_up)
        chosen = {
            place: shortlist for place, shortlist in chosen.items() if masked_inputs.keys[place] not in on_whole_list
        }
        question = replace(question, shortlists=lists.by_text(chosen))
        return Asking(question, lists.with_keys(question, chosen), {**own, **on_whole_list}, lists.new)

    def _answers(self, corpus: Corpus, asking: Asking) -> Answers:
        question, masked_inputs, replies, _ = asking
        state, accept = asking.answers()
        rows = masked_inputs.of_row
        shown = None
        if question.is_partial:
            shown = shown_matrix([replies.get(key) for key in masked_inputs.keys], corpus.rubric)[rows]
        reviewed = reviewed_rows(replies, masked_inputs)
        accept = _under_own_names(accept[rows], corpus.recorded, question.renamed)
        return Answers(self.name, "hosted", state[rows], accept, cut=masked_inputs.cut, reviewed=reviewed, shown=shown)

    def _explanations(self, corpus: Corpus, store: Store) -> dict[str, Answer]:
        question = self._question(corpus, Explaining)
        on_whole_list = whole_list_replies(question, store) if question.is_partial else {}
        return on_whole_list | stored_replies(question, store)

    def _with_labels(self, corpus: Corpus) -> MaskedInputs:
        masked_inputs = corpus.masked_inputs(self.max_chars)
        return masked_inputs.under(corpus.labels.row, corpus.label_table["label"])

    @classmethod
    def approve(cls, works: Sequence[Job], request: Request) -> None:
        buying.approve(works, request.spending, request.budget)

    @classmethod
    def run(cls, works: Sequence[Job], request: Request) -> None:
        buying.buy(works, request.store, request.spending, request.budget)


def _under_own_names(accept: csr_array, recorded: csr_array, renamed: Mapping[int, int]) -> csr_array:
    """On a row that is filed under a class's earlier name, that stands in the set for the latest one."""
    if not renamed:
        return accept
    classes = accept.shape[1]
    to_latest = one_hot(np.array([renamed.get(k, k) for k in range(classes)]), classes)
    accepted_labels = ones(recorded.multiply(accept @ to_latest.T))
    return ones(without(accept, accepted_labels @ to_latest) + accepted_labels)
