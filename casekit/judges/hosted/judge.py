"""The hosted judge."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
from scipy.sparse import csr_array

from casekit.corpus.corpus import Corpus
from casekit.corpus.keys import digest
from casekit.corpus.masked_inputs import MaskedInputs
from casekit.judges.hosted import buying
from casekit.judges.hosted.jobs import Asking, Job
from casekit.judges.hosted.prompt import Explaining, Question
from casekit.judges.hosted.prompt_history import earlier_replies, replies_to, set_aside, standing
from casekit.judges.hosted.replies import parse_reason
from casekit.judges.hosted.settings import HostedSettings
from casekit.judges.hosted.shortlists import Shortlists
from casekit.judges.logged import added_since, answers_by_row, holding, with_better
from casekit.judges.protocol import Judge, Request
from casekit.stats.answers import Answers, State
from casekit.store.arrays import class_matrix, classes_today
from casekit.store.log import Answer
from casekit.store.store import ANSWERED_BY, Store


class Hosted(HostedSettings, Judge):
    takes_shortlists = True
    takes_unsorted = True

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
        return self._answers(self._asking(corpus, store))

    def earlier_wordings(self, corpus: Corpus, store: Store) -> list[tuple[str, Answers]]:
        question = self._question(corpus)
        whole = Asking(question, corpus.masked_inputs(self.max_chars), {})
        earlier = []
        for why, replies in earlier_replies(question, store):
            asking = (
                _on_shortlists(whole, replies, corpus, store) if corpus.shortlist else whole._replace(replies=replies)
            )
            earlier.append((why, self._answers(asking)))
        return earlier

    def cost_per_text(self, corpus: Corpus, store: Store) -> float | None:
        replies = replies_to(standing(self._question(corpus), store), store)
        costs = [reply.cost for reply in replies.values() if reply.state == State.ANSWERED]
        known = [cost for cost in costs if cost is not None]
        return sum(known) / len(known) if known else None

    def plan(self, request: Request) -> Job:
        corpus = request.corpus
        store = request.store
        job = _job(self._asking(corpus, store, request), request)
        current = [judge._question(corpus) for judge in corpus.config.judges if isinstance(judge, Hosted)]
        left = {job.masked_inputs.source_of[key] for key in job.left}
        job.notes += set_aside(job.client.question, left, current, store)
        if job.outdated:
            reason = (
                "their label was not on the list that it was shown, a class on it has changed, or they are now "
                "cleaned otherwise: by `strip`, by masking more, or by reading HTML or a chat as its text"
            )
            job.notes.append(
                f"{self.name}: {job.outdated:,} texts that it has answered are bought again, because {reason}."
            )
        return job

    def plan_reasons(self, request: Request, labels: np.ndarray) -> Job:
        corpus = request.corpus
        store = request.store
        question = self._question(corpus, Explaining)
        asking = Asking(
            question, self._with_labels(corpus), self._explanations(corpus, store), standing(question, store)
        )
        if corpus.shortlist:
            lists = Shortlists(corpus, corpus.masked_inputs(self.max_chars), store)
            by_text = lists.by_text(lists.to_ask(corpus.labels.row[labels], request.line_up))
            asking = asking._replace(question=replace(question, shortlists=by_text), new_lists=lists.new)
        job = _job(asking, replace(request, rows=labels, seed=0, why="explain"))
        return replace(job, name=f"{self.name}, explaining")

    def reasons(self, corpus: Corpus, store: Store) -> np.ndarray | None:
        if not (stored := self._explanations(corpus, store)):
            return None
        said = {key: parse_reason(reply.raw) for key, reply in stored.items() if reply.state == State.ANSWERED}
        masked_inputs = self._with_labels(corpus)
        return np.array([said.get(key, "") for key in masked_inputs.keys], dtype=object)[masked_inputs.of_row]

    def _question(self, corpus: Corpus, kind: type[Question] = Question) -> Question:
        return kind(self, corpus.rubric, shortlists={} if corpus.shortlist else None)

    def prompt(self, corpus: Corpus, store: Store) -> str:
        return self._question(corpus).prompt

    def _asking(self, corpus: Corpus, store: Store, request: Request | None = None) -> Asking:
        question = self._question(corpus)
        masked_inputs = corpus.masked_inputs(self.max_chars)
        questions = standing(question, store)
        replies = holding([listed for listed in questions if listed.names], masked_inputs, corpus, store)
        asking = Asking(question, masked_inputs, replies, questions)
        if corpus.shortlist:
            on_lists = replies_to([listed for listed in questions if not listed.names], store)
            return _on_shortlists(asking, on_lists, corpus, store, request)
        if request and request.afresh:
            return asking._replace(added=added_since([replies.get(key) for key in masked_inputs.keys], corpus.rubric))
        return asking

    def _answers(self, asking: Asking) -> Answers:
        question = asking.question
        replies = {**asking.replies, **asking.cut_replies()}
        answers = answers_by_row(self.name, "hosted", replies, asking.masked_inputs, question.rubric, question.read)
        return replace(answers, cut=asking.masked_inputs.cut)

    def _explanations(self, corpus: Corpus, store: Store) -> dict[str, Answer]:
        """By the key of a label and its text, under today's name for the label."""
        rubric = corpus.rubric
        stored = replies_to(standing(self._question(corpus, Explaining), store), store)
        replies = {key: reply for key, reply in stored.items() if classes_today(reply.shown, rubric) is not None}
        for old in {reply.label for reply in replies.values() if reply.label} - set(rubric.names):
            for pair in self._with_labels(corpus).texts:
                label, _, text = pair.partition("\0")
                if rubric.find(label) == rubric.find(old) and (reply := replies.get(digest(f"{old}\0{text}"))):
                    replies.setdefault(digest(pair), reply)
        return replies

    def _with_labels(self, corpus: Corpus) -> MaskedInputs:
        masked_inputs = corpus.masked_inputs(self.max_chars)
        return masked_inputs.under(corpus.labels.row, corpus.label_table["label"])

    @classmethod
    def approve(cls, works: Sequence[Job], request: Request) -> None:
        buying.approve(works, request.spending, request.budget)

    @classmethod
    def run(cls, works: Sequence[Job], request: Request) -> None:
        buying.buy(works, request.store, request.spending, request.budget)


def _job(asking: Asking, request: Request) -> Job:
    job = Job.plan(asking, request.store, request.spending, request.rows, request.seed)
    return replace(job, why=request.why, dataset_id=request.corpus.dataset_id, shortlist=request.corpus.shortlist)


def _on_shortlists(
    whole: Asking, on_lists: Mapping[str, Answer], corpus: Corpus, store: Store, request: Request | None = None
) -> Asking:
    """Adds the replies `on_lists` to those on `whole` lists. A `request`'s texts that need one get a shortlist."""
    question = whole.question
    keys = whole.masked_inputs.keys
    lists = Shortlists(corpus, whole.masked_inputs, store)
    in_batches = {key for asked, _ in whole.standing for batch in store.open_batches(asked) for key in batch.texts}
    chosen = lists.in_use(question, on_lists.keys() | in_batches)
    own = {
        keys[place]: reply._replace(shown=shortlist.shown, lineup=shortlist.lineup)
        for place, shortlist in chosen.items()
        if (reply := on_lists.get(lists.key(question, place, shortlist)))
    }
    gave_a_set = keys[whole.answers()[0] == State.ANSWERED] if whole.replies else []
    best = with_better({key: whole.replies[key] for key in gave_a_set}, own)
    settled = in_batches | {key for key in gave_a_set if best[key] is whole.replies[key]}
    chosen = {place: shortlist for place, shortlist in chosen.items() if keys[place] not in settled}

    added = None
    if request:
        rows = np.arange(len(corpus))[request.rows]
        places = whole.masked_inputs.of_row[rows]
        if request.afresh:  # only where the new class would now be on the text's list
            added = added_since([best.get(key) for key in keys], corpus.rubric)
            anew = lists.to_ask(rows[added.sum(axis=1)[places] > 0], request.line_up, anew=True)
            shown = [anew[place].shown if place in anew else () for place in range(len(keys))]
            added = csr_array(added.multiply(class_matrix(shown, corpus.rubric)))
            is_due = added.sum(axis=1) > 0
            chosen |= {place: shortlist for place, shortlist in anew.items() if is_due[place]}
            lists.new = [shortlist for place, shortlist in anew.items() if is_due[place]]
        else:
            has_one = whole.masked_inputs.rows_with(settled)[rows] | np.isin(places, list(chosen))
            chosen |= lists.to_ask(rows[~has_one], request.line_up)

    question = replace(question, shortlists=lists.by_text(chosen))
    masked_inputs = lists.with_keys(question, chosen)
    replies = {**whole.replies, **on_lists}
    replies |= {masked_inputs.keys[place]: own[keys[place]] for place in chosen if keys[place] in own}
    return Asking(question, masked_inputs, replies, whole.standing, lists.new, added)
