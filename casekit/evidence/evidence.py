"""Everything that is known about a corpus's labels, in kinds that are kept apart.

| Question | Where |
|---|---|
| What did the panel or a person say of this label? | `answered` |
| Which classes fit this text, to those who never saw its label? | `sets` |
| How likely is it that people would change this label? | `model` |
| Which class does this text, or a new one, belong to? | `class_model` |
| Do people file it there on purpose? | `rulings` |
| What is printed beside a label? | `shown`: the answer, or else the model's guess |
| Is a whole native category mapped to the wrong class? | `checked_mapping` |
| What share of all labels is wrong? | `headline`: `review`, by people, or `panel.survey` |
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.sparse import csr_array

from casekit.corpus.corpus import Corpus
from casekit.corpus.indices import ByLabel, ByRow, ByVersion
from casekit.corpus.keys import uniform
from casekit.evidence.categories import CheckedMapping, check_categories
from casekit.evidence.category_lines import CategoryLines
from casekit.evidence.dated_texts import changed_codes
from casekit.evidence.house_rules import Rulings, rulings
from casekit.evidence.panel import NoVotes, Panel
from casekit.evidence.shown_verdicts import ShownVerdicts
from casekit.evidence.surveys import assisted, gold_survey, queue_survey
from casekit.evidence.taught_labels import taught_labels
from casekit.judges.people import People
from casekit.quality.class_model import ClassModel
from casekit.quality.model import AnsweredLabels, LabelModel
from casekit.quality.proxy_model import ProxyModel
from casekit.quality.witnesses import Witnesses
from casekit.sampling.frame import Frame, merged_classes
from casekit.sampling.survey import Survey
from casekit.stats.sets import at, one_hot, ones, sizes
from casekit.stats.votes import Votes, count_votes
from casekit.store.design import Design
from casekit.store.log import Answer

_ENOUGH_TO_CONTRADICT = 3  # people's answers, against advice that rests on the judges
# From this many of people's answers, the refit takes most of the prior's error out of the mean p_wrong.
ENOUGH_TO_CALIBRATE = 50
_MOST_EXPLAINED = 10_000  # which gives each share to within a point
UNEXPLAINED = -1


@dataclass(frozen=True)
class BlindSets:
    """By row: the `consensus` set, people's over the judges'; whether anyone was `asked`, and whether one was `given`.

    After a sample, an asked row stands for `sampling_weight` rows, and none could have stood for over `heaviest`.
    `weight` is that number where the judges gave a set, and otherwise 0. The sample is `representative` as long as
    none of its rows has been corrected or deleted. Where the set is from a shortlist, `shown` has that.
    """

    consensus: csr_array
    asked: ByRow
    given: ByRow
    sampling_weight: ByRow
    weight: ByRow
    sampled: bool
    heaviest: float
    representative: bool
    shown: csr_array

    def coarsened(self, coarse: np.ndarray) -> "BlindSets":
        """In a taxonomy where class k is `coarse[k]`: a merged class is acceptable if any of its parts is."""
        merge = one_hot(coarse, coarse.max() + 1)
        return replace(self, consensus=ones(self.consensus @ merge), shown=ones(self.shown @ merge))

    def unseen(self, classes: ByRow) -> ByRow:
        """Marks the rows whose entry in `classes` was not on their shortlist."""
        is_a_class = (classes >= 0) & (classes < self.shown.shape[1])
        return (sizes(self.shown) > 0) & is_a_class & (at(self.shown, classes) == 0)


@dataclass(frozen=True)
class Evidence:
    """`reasons` has what a judge said of each label.

    People have two samples: the `queue` of blind answers, and perhaps one of `gold` from elsewhere.
    """

    corpus: Corpus
    panel: Panel
    witnesses: Witnesses
    people: People
    queue: Survey
    category_lines: CategoryLines
    gold: Survey | None = None
    reasons: ByLabel | None = None

    @property
    def proxy_model(self) -> ProxyModel:
        return self.witnesses.proxy_model

    def with_panel(self, panel: Panel) -> "Evidence":
        return replace(self, panel=panel, witnesses=panel.beside(self.proxy_model))

    def with_people(self, answers: Sequence[Answer], design: Design, last: Frame | None = None) -> "Evidence":
        """The panel and the witnesses stay, with all that they have worked out."""
        strata = design.strata + (self.gold.design.strata if self.gold else ())
        people = People(answers, self.corpus, merged_classes(self.corpus, strata))
        gold = self.gold and gold_survey(people, self.gold.design, self.gold.frame)
        return replace(self, people=people, queue=queue_survey(people, design, last or self.queue.frame), gold=gold)

    @cached_property
    def review(self) -> Survey:
        """People's survey, as `panel.survey` is the judges': of their two samples, the larger that is measured."""
        samples = [self.queue, self.gold] if self.gold else [self.queue]
        largest = max(samples, key=lambda survey: (survey.measured, survey.random_answers))
        return self.assisted_queue if largest is self.queue else self._assisted(largest)

    @cached_property
    def assisted_queue(self) -> Survey:
        return self._assisted(self.queue)

    def _assisted(self, survey: Survey) -> Survey:
        return assisted(survey, self.proxy_model, lambda: self.prior_log_odds, self.panel.asked_regardless)

    @property
    def calibrated(self) -> bool:
        """Whether people have answered enough labels, and enough at random, for p_wrong to be a probability."""
        return bool(self.people.votes.decided.sum() >= ENOUGH_TO_CALIBRATE and self.review.has_rate)

    @property
    def headline(self) -> Survey | None:
        """Whose rate is the answer: people's once it is measured, and until then the panel's if it has one."""
        if self.review.measured:
            return self.review
        return next((survey for survey in (self.panel.survey, self.review) if survey.has_rate), None)

    @cached_property
    def set_aside(self) -> dict[str, int]:
        """People's answers that count nowhere, by reason. One on a drawn label that has gone still counts."""
        if not self.people:
            return {}
        frame = self.review.frame
        selection = self.review.selection
        counting = frame.present | selection.drawn | selection.actively_selected
        return self.people.set_aside(frame.text[counting], frame.code[counting])

    @cached_property
    def answered(self) -> AnsweredLabels:
        return AnsweredLabels.of(self.panel.votes, self.people.verdicts, self.people.in_force.confirmed)

    @cached_property
    def peoples_sets(self) -> Votes:
        """From their whole sets alone. A line-up says nothing of the classes that it leaves out."""
        return count_votes(self.people.blind_sets, self.corpus.labels.code, len(self.corpus.rubric.classes))

    @cached_property
    def sets(self) -> BlindSets:
        """With no panel, the proxy's sets stand in for the panel's."""
        by_judges = self.panel.blind_votes if self.panel.certification.has_panel else self.proxy_model.votes
        votes = by_judges
        first = self.corpus.labels.first
        if self.people.blind_sets:
            votes = by_judges.overruled(self.peoples_sets, self.peoples_sets.judged)
        sampling_weight = self.panel.sampling_weight
        selection = self.panel.survey.selection
        return BlindSets(
            consensus=votes.consensus[first],
            asked=votes.asked[first],
            given=votes.judged[first],
            sampling_weight=sampling_weight[first],
            weight=(sampling_weight * by_judges.judged)[first],
            sampled=bool(self.panel.design and self.panel.voters),
            heaviest=selection.heaviest,
            representative=not selection.edited,
            shown=votes.shown[first],
        )

    @cached_property
    def answered_sets(self) -> BlindSets:
        """`sets` without the proxy's, which measure nothing. With no panel, these are people's sample."""
        if self.panel.certification.has_panel:
            return self.sets
        votes = self.peoples_sets
        first = self.corpus.labels.first
        selection = self.review.selection
        weight = (self.review.weight * votes.judged * self.review.measured)[first]
        given = votes.judged[first]
        consensus = votes.consensus[first]
        shown = votes.shown[first]
        return BlindSets(consensus, given, given, weight, weight, True, selection.heaviest, not selection.edited, shown)

    def people_keep_most(self, labels: np.ndarray) -> bool:
        """Whether people have answered several of these labels, and kept most of those."""
        votes = self.people.votes.take(labels)
        return bool(votes.judged.sum() >= _ENOUGH_TO_CONTRADICT and votes.supported[votes.judged].mean() > 0.5)

    def holding_out(self, rows: ByRow) -> "Evidence":
        """In which the ranking of the other rows owes nothing to the labels of these, or to the answers on them."""
        if not rows.any():
            return self
        return replace(self, witnesses=self.panel.beside(replace(self.proxy_model, held_out=rows)))

    @cached_property
    def prior_log_odds(self) -> ByVersion:
        return self.witnesses.prior.log_odds

    @cached_property
    def local_log_odds(self) -> ByVersion:
        return self.witnesses.local.log_odds

    @cached_property
    def checked_mapping(self) -> CheckedMapping:
        return check_categories(self)

    @cached_property
    def renumbered(self) -> np.ndarray:
        return changed_codes(self.proxy_model.out_of_sample)

    @cached_property
    def rulings(self) -> Rulings:
        """It has learnt from people's answers, so no draw or estimate may rest on it."""
        return rulings(self.people, self.witnesses)

    @cached_property
    def policy(self) -> ByLabel:
        """1 where the panel rejects a label that similar texts have too. Of very many, most are UNEXPLAINED."""
        return self._policy(_MOST_EXPLAINED)

    @cached_property
    def policy_of_all(self) -> ByLabel:
        return self._policy(len(self.corpus.labels))

    def _policy(self, most: int) -> ByLabel:
        rejected = self.panel.votes.unsupported
        policy = np.zeros(len(rejected), dtype=np.int8)
        if rejected.sum() > most:
            policy[uniform(self.corpus.label_keys, "causes", 0) >= most / rejected.sum()] = UNEXPLAINED
        labels = np.flatnonzero(rejected & (policy != UNEXPLAINED))
        policy[labels] = self.proxy_model.out_of_sample.is_policy(labels)
        return policy

    @cached_property
    def model(self) -> LabelModel:
        return LabelModel(self.witnesses, self.answered, self.people.votes, self.rulings.covered)

    @cached_property
    def class_model(self) -> ClassModel:
        """It has learnt from people's answers, so no line-up, shortlist or estimate may rest on it."""
        return self.proxy_model.class_model_from(taught_labels(self.people, self.proxy_model.relabelled))

    @cached_property
    def shown(self) -> ShownVerdicts:
        # Where every judge failed its floors, the out-of-sample model is all there is, and still orders the rows.
        has_run = (
            not self.corpus.config.judges
            or self.proxy_model.proxy
            or self.proxy_model.votes.judged.any()
            or self.panel.problem is NoVotes.ALL_FAILED
        )
        ranked = bool(has_run or self.answered.judged.any())
        return ShownVerdicts(self.corpus, self.answered, self.model, ranked, self.review if self.calibrated else None)
