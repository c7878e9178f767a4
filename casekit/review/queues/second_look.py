"""Labels that were rejected on one blind answer, or on which reviewers disagree."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence

import numpy as np

from casekit.errors import counted
from casekit.evidence.evidence import Evidence
from casekit.judges.ballot import IN_BULK
from casekit.judges.people import as_asked
from casekit.review.disputes import TALK_IT_OVER
from casekit.review.items import Item
from casekit.review.queues.base import Handout, Queue, Standing, without_copies
from casekit.store.log import RULE, SECOND_LOOK, Answer


class SecondLook(Queue):
    name = SECOND_LOOK
    title = "Second look"
    purpose = "Somebody did not tick the category that these rows have. Anyone can slip, so each gets a second look."
    place = 6
    key = "x"
    letter = "c"
    question = (
        "Keep it if it fits the text, also where another category fits better. If it is only a house rule, say so."
    )

    def __init__(self, evidence: Evidence, handout: Handout) -> None:
        super().__init__(evidence, handout)
        self._labels = without_copies(evidence, np.flatnonzero(evidence.people.need_a_second_look))
        self._answers: defaultdict[int, list[Answer]] = defaultdict(list)
        for answer in evidence.people.reviews:
            self._answers[answer.text].append(answer)
        self._known_names = {name for answer in evidence.people.reviews for name in answer.accepted or ()}

    def items(self, skip: Collection[int] = (), reviewer: str | None = None) -> Iterator[Item]:
        """Without those that the reviewer has passed on, or is tied on and has had their own second look at."""
        for label in self._labels:
            answers = self._answers[self._text(label)]
            own = [answer for answer in self._on_label(label, answers) if answer.who == reviewer]
            has_passed = own and own[-1].why == SECOND_LOOK and own[-1].accepted is None
            is_tied = reviewer in self.evidence.people.tied.get(self._text(label), ())
            is_for_others = is_tied and not self.due_from(str(reviewer), answers)
            if self._text(label) not in skip and not has_passed and not is_for_others:
                yield self.about(label, answers)

    def standing(self, changed_texts: Collection[int]) -> Standing:
        if tied := sum(self._text(label) in self.evidence.people.tied for label in self._labels):
            ties = f"Reviewers disagree on {counted(tied, 'row')}. Only somebody who has not answered is asked."
            return Standing(False, f"{ties} Is there nobody? {TALK_IT_OVER}")
        return Standing(False)

    def contradicted_by(self, blind: Answer) -> list[int]:
        """Today's labels that a blind answer left unticked or, with several a row, would add a class to."""
        if blind.label is not None or blind.accepted is None:
            return []
        codes_of = self.evidence.people.codes_of
        unticked = set(codes_of(blind.shown)) - set(codes_of(blind.accepted))
        labels = self.labels_of(blind.text)
        codes = self.corpus.labels.code[labels].tolist()
        adds = self.corpus.labels.several_a_row and set(codes_of(blind.accepted)) - set(codes)
        return [label for label, code in zip(labels, codes, strict=True) if code in unticked] or (
            labels[:1] if adds else []
        )

    def due_from(self, reviewer: str, answers: Sequence[Answer]) -> Item | None:
        """The second look that the reviewer still owes on a text, given all `answers` on it."""
        own = [answer for answer in as_asked(answers) if answer.who == reviewer and answer.why not in IN_BULK]
        own = [answer for answer in own if not self.evidence.people.is_outdated(answer)]
        for blind in [answer for answer in own if answer.label is None][-1:]:
            for label in self.contradicted_by(blind):
                if all(answer.label is None for answer in self._on_label(label, own)):
                    return self.about(label, answers)
        return None

    def labels_of(self, text: int) -> list[int]:
        keys = self.corpus.labels.spread(self.corpus.source_keys)
        return without_copies(self.evidence, np.flatnonzero(keys == text)).tolist()

    def about(self, label: int, answers: Sequence[Answer]) -> Item:
        """It says who said what, and proposes only what somebody chose."""
        people = self.evidence.people
        item = self._of_label(label)
        several = self.corpus.labels.several_a_row
        latest = {
            (answer.who, answer.label is None): answer
            for answer in self._on_label(label, answers)
            if answer.accepted is not None and answer.who not in people.failed and not people.is_outdated(answer)
        }
        ticks = [self._todays_names(answer.accepted or ()) for answer in latest.values()]
        against = [names for names in ticks if item.label not in names or (several and set(names) != set(item.labels))]
        others = Counter(name for names in against for name in names if name not in item.labels)
        suggested = max(others, key=others.__getitem__, default=None)

        proposal = [suggested] if suggested else []
        if several and against:
            proposal = against[-1]
        title_of = self.corpus.rubric.title_of
        said = [
            f"{who} {'ticked' if blind else 'chose'} {', '.join(map(title_of, names)) or 'no category'}"
            f"{', as a house rule' if answer.reason == RULE else ''}."
            for ((who, blind), answer), names in zip(latest.items(), ticks, strict=True)
        ]
        choices = list(dict.fromkeys([*item.labels, *others, *item.choices]))
        return item._replace(choices=choices, suggested=suggested, proposal=proposal, remark=" ".join(said))

    def _on_label(self, label: int, answers: Sequence[Answer]) -> list[Answer]:
        """The blind answers that were shown its class, and the decisions on it."""
        code = self.corpus.labels.code[label]
        codes_of = self.evidence.people.codes_of
        by_label = not self.corpus.labels.several_a_row
        return [a for a in as_asked(answers) if code in codes_of([a.label] if a.label and by_label else a.shown)]

    def _todays_names(self, names: Sequence[str]) -> list[str]:
        """A name that is neither a class nor in any earlier answer is a class that was added a moment ago."""
        todays = []
        for name in names:
            if codes := self.evidence.people.codes_of([name]):
                todays.append(self.corpus.rubric.names[codes[0]])
            elif name in self.corpus.catch_all_names or name not in self._known_names:
                todays.append(name)
        return list(dict.fromkeys(todays))
