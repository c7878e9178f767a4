"""What one hosted judge has answered, what is left for it, and what that would cost."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import islice
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from casekit.corpus.keys import digest
from casekit.corpus.masked_inputs import MaskedInputs
from casekit.judges.hosted.client import Client
from casekit.judges.hosted.faults import keeps_failing, larger_context, why_unanswered, with_cut_prompts
from casekit.judges.hosted.limits import Pace
from casekit.judges.hosted.prompt import Question
from casekit.judges.hosted.replies import Reply
from casekit.judges.logged import Listed, logged_answers, to_ask
from casekit.judges.protocol import FLOORS_AFTER, Bought, JudgePlan, Spending, Work
from casekit.stats.answers import OPEN, State
from casekit.store.log import NO_ROW, Answer
from casekit.store.store import Shortlist, Store

BATCH_VENDORS = ("openai", "anthropic")
BATCH_DISCOUNT = 0.5  # both charge half for a batch
_PRICED_TEXTS = 100  # they come in random order
_PILOT_OVER = 1000  # a job this large sends a small batch first, so that a bad judge is caught cheaply


class Asking(NamedTuple):
    """A question, the texts that it is about, and the replies that count, by those texts' keys.

    Those replies are to the `standing` questions, whose batches count too.
    """

    question: Question
    masked_inputs: MaskedInputs
    replies: Mapping[str, Answer]
    standing: Sequence[Listed] = ()
    new_lists: Sequence[Shortlist] = ()  # which are stored before the first call
    added: csr_array | None = None  # for `--afresh`: by text, the classes that it is asked again for

    def cut_replies(self) -> dict[str, Answer]:
        """Those to prompts that the server cut, marked as such. Their costs are in the log already."""
        if not self.question.judge.check_tokens:
            return {}
        whole = {key: reply for key, reply in self.replies.items() if reply.state not in OPEN}
        cut = with_cut_prompts(whole, self._prompt_bytes)
        return {key: whole[key]._replace(state=State.PROMPT_CUT, accepted=None, cost=None) for key in cut}

    def answers(self) -> tuple[np.ndarray, csr_array]:
        """The state and the accepted classes of each text."""
        replies = {**self.replies, **self.cut_replies()}
        return logged_answers(replies, self.masked_inputs, self.question.rubric, self.question.read)

    def _prompt_bytes(self) -> dict[str, int]:
        asked = np.flatnonzero(pd.Index(self.masked_inputs.keys).isin(self.replies))
        texts = zip(self.masked_inputs.keys[asked], self.masked_inputs.texts.iloc[asked], strict=True)
        return {key: len((self.question.prompt_for(text) + self.question.about(text)).encode()) for key, text in texts}


@dataclass(kw_only=True)
class Job(Work):
    """`left` maps the key of each text still to be asked to that text, in the order of asking.

    `pending` has those that are in a batch at the vendor. `why` and `dataset_id` go into the log with each reply.
    """

    client: Client
    masked_inputs: MaskedInputs
    listed: dict[str, tuple[str, ...]]  # by the key of each question whose batches it collects, that one's classes
    new_lists: Sequence[Shortlist]
    cut_before: Sequence[Answer]  # marks that the log lacks, from a run that was killed or an older casekit
    left: dict[str, str]
    pending: dict[str, str]
    batch: bool
    pace: Pace
    outdated: int = 0  # of the texts left, those that it answered in another wording
    shortlist: int | None = None
    why: str = ""
    dataset_id: str | None = None
    proven: bool = False  # whether it has replied in this run
    calls: int = 0
    cost: float = 0.0
    bought: dict[str, Answer] = field(default_factory=dict)  # in this run

    @classmethod
    def plan(
        cls,
        asking: Asking,
        store: Store,
        spending: Spending,
        rows: np.ndarray | slice = slice(None),
        seed: int = 0,
    ) -> "Job":
        """The texts of `rows` that have no reply."""
        question = asking.question
        masked_inputs = asking.masked_inputs
        states, _ = asking.answers()
        due = to_ask(states, asking.added, spending.retry_failed)
        wanted = np.unique(masked_inputs.of_row[rows])
        left = masked_inputs.in_random_order(wanted[due[wanted]], seed)
        listed = {digest(asked): names for asked, names in asking.standing}
        listed[question.key] = () if question.is_partial else tuple(question.rubric.names)
        in_batches = [key for batch in store.open_batches() if batch.key in listed for key in batch.texts]
        pending = {key: left.pop(key) for key in in_batches if key in left}
        sent = store.questions()
        thinks = any(parameters.get("thinks") for asked, _ in asking.standing for parameters in sent[asked])
        client = Client(question, thinks, left.values())
        retirement = client.vendor.retirement if left else None
        return cls(
            name=question.judge.name,
            client=client,
            masked_inputs=masked_inputs,
            listed=listed,
            new_lists=asking.new_lists,
            cut_before=list(asking.cut_replies().values()),
            left=left,
            pending=pending,
            pace=Pace(question.judge.rpm, question.judge.tpm),
            outdated=int((due & (states == State.OUTDATED))[wanted].sum()),
            notes=[f"{question.judge.name}: {retirement}"] if retirement else [],
            replied=int((~due[wanted]).sum()),
            batch=spending.batch and question.judge.batch and client.vendor.provider in BATCH_VENDORS,
        )

    @property
    def unfinished(self) -> bool:
        return bool(self.left or self.pending)

    def next_pause(self) -> float:
        """A batch may take a day, so there is only one pause: when the pilot has come back."""
        if not self.batch:
            return super().next_pause()
        is_large = len(self.left) + len(self.pending) > _PILOT_OVER
        return self.replied + 1 if is_large and self.replied < FLOORS_AFTER // 2 else math.inf

    def answer(
        self, number: int, key: str, text: str, reply: Reply, cost: float | None, listed: tuple[str, ...] = ()
    ) -> Answer:
        """A reply as the log keeps it, under the `number` of its question in the store.

        `listed` has the classes of its batch, which may be from an earlier list.
        """
        question = self.client.question
        state, classes = question.read(reply.raw, text) if reply.state == State.ANSWERED else (reply.state, [])
        shortlist = None if listed else question.shortlist(text)
        class_list = listed or tuple(question.rubric.names)
        shown = shortlist.shown if shortlist else class_list
        if len(shown) < len(question.rubric.names) and not set(classes) <= set(map(question.rubric.find, shown)):
            state = State.OFF_LIST
        return Answer(
            who=self.name,
            text=self.masked_inputs.source_of.get(key, NO_ROW),
            accepted=tuple(question.rubric.names[k] for k in classes) if state == State.ANSWERED else None,
            shown=shown,
            class_list=class_list if shortlist else None,
            lineup=shortlist.lineup if shortlist else None,
            label=question.label_in(text),
            why=self.why,
            dataset_id=self.dataset_id,
            wording=key,
            by_model=True,
            state=reply.state,
            question=number,
            raw=reply.raw,
            input_tokens=reply.input_tokens,
            output_tokens=reply.output_tokens,
            cost=cost,
        )

    def rows_left(self) -> np.ndarray:
        return self.masked_inputs.rows_with(self.left)

    @property
    def price(self) -> float:
        meter = self.client.meter
        texts = list(islice(self.left.values(), _PRICED_TEXTS)) or [""]
        cost = meter.expected(texts)
        if cost is None:
            return math.inf
        return self._discount * (cost - (0 if self.batch else meter.saving(len(texts)))) / len(texts)

    @property
    def _discount(self) -> float:
        return BATCH_DISCOUNT if self.batch else 1

    def estimate(self) -> JudgePlan:
        vendor = self.client.vendor
        meter = self.client.meter
        cost = meter.expected(self.left.values())
        saving = 0.0 if self.batch else meter.saving(len(self.left))  # a batch finds the cache only by luck
        most_cost = cost and (cost - saving) * self._discount
        return JudgePlan(
            name=self.name,
            host=vendor.host,
            key_variable=vendor.key_variable,
            calls=math.ceil(self.likely_share * len(self.left)),
            cost=most_cost and self.likely_share * most_cost,
            most_calls=len(self.left),
            most_cost=most_cost,
            cache_saving=self.likely_share * saving,
            batch=self.batch,
            pending=len(self.pending),
            problem=self.client.problem,
            shortlist=self.shortlist,
        )

    def store_preliminaries(self, store: Store) -> None:
        """Before the first call."""
        store.add_shortlists(self.new_lists)
        if self.cut_before:
            store.log.append(self.cut_before)
        self.new_lists = self.cut_before = ()

    def stop_if_prompts_are_cut(self) -> list[Answer]:
        """Going by this run's replies. Returns the marks for those that were."""
        cut = list(Asking(self.client.question, self.masked_inputs, self.bought).cut_replies().values())
        if cut:
            self.stopped = (
                f"The server cuts the prompts: it counted {cut[0].input_tokens:,} tokens in each of {len(cut):,} that "
                f"are longer, and differ. Those replies do not count. {larger_context(self.client.vendor)} If it is "
                "only its counts that are wrong, set `check_tokens: false` for this judge."
            )
        return cut

    def review_replies(self, store: Store) -> None:
        """Mark the replies to prompts that were cut, and give advice if many of the stored ones are unusable."""
        if cut := self.stop_if_prompts_are_cut():
            store.log.append(cut)
            self.bought.clear()
        question = self.client.question
        stored = store.log.replies(question.asked)
        states, _ = logged_answers(stored, self.masked_inputs, question.rubric, question.read)
        replied = np.flatnonzero(~np.isin(states, OPEN))
        replies = [(State(states[i]), stored[self.masked_inputs.keys[i]].raw) for i in replied]
        self.advice = keeps_failing(replies)
        refusals = [raw for state, raw in replies if state == State.REFUSED]
        given_up = self.bought.keys() - self.left.keys() - self.pending.keys()
        errors = [reply.raw for key, reply in self.bought.items() if reply.state == State.ERROR and key in given_up]
        self.refusals = why_unanswered(refusals, errors)

    def receipt(self) -> Bought:
        priced = self.client.vendor.price or not self.calls
        return Bought(self.name, self.calls, self.cost if priced else None, len(self.pending), self.stopped)
