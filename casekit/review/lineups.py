"""Line-ups: the recorded label, unmarked, among the likeliest other classes and a decoy.

Shown the label alone, people wave it through. Asked to search all classes, they reject those that they do not think of.
A line-up depends on no answer, so every reviewer gets the same one for a text.
"""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from casekit.evidence.evidence import Evidence
from casekit.quality.class_model import graded
from casekit.quality.lineups import line_up
from casekit.store.log import LineUp

SIZE = 5
ALL_SHOWN_UP_TO = 7
_LEARNABLE = 0.15  # how far the out-of-sample model must beat the largest class's share to stand in for a blind judge


class LineUps:
    def __init__(self, evidence: Evidence) -> None:
        self._evidence = evidence
        self._corpus = evidence.corpus
        self._frame = evidence.queue.frame
        self._names = evidence.corpus.rubric.names
        self._counts = np.bincount(self._corpus.labels.code, minlength=len(self._names))

    def of(self, label: int) -> tuple[list[str], LineUp]:
        """The classes to show for this label's text, in their order, and which is which."""
        frame = self._frame
        names = self._names
        text = int(frame.text[label])
        likeliest = self._likeliest(label)
        # Those of the text's copies too, and any that it had when it was drawn.
        recorded = [k for k in np.unique(frame.code[frame.text == text]).tolist() if k >= 0]
        roles = LineUp(tuple(names[k] for k in recorded), None if likeliest is None else names[likeliest])
        if len(names) <= ALL_SHOWN_UP_TO:
            return names, roles

        by_panel = self._evidence.panel.blind_votes.consensus[[label]].indices.tolist()
        rivals = [likeliest, *by_panel, *self._evidence.proxy_model.features.rivals[label].tolist()]
        shown, decoys = line_up(text, recorded, (k for k in rivals if k is not None), SIZE, self._counts)
        return [names[k] for k in shown], roles._replace(decoys=tuple(names[k] for k in decoys))

    def roles(self, text: int, choices: Sequence[str]) -> LineUp:
        """For a line-up that comes back on a sheet. If the file has changed it since, it cannot test the reviewer."""
        labels = np.flatnonzero(self._frame.text[self._frame.today] == text)
        today, roles = self.of(labels[0]) if len(labels) else ([], LineUp((), None))
        drawn = self._frame.code[(self._frame.text == text) & self._evidence.queue.selection.assigned]
        as_drawn = tuple(self._names[k] for k in np.unique(drawn) if k >= 0)
        if set(today) == set(choices):
            return roles._replace(recorded=as_drawn or roles.recorded)
        return LineUp(as_drawn, None, tuple(choices[-1:]) if len(choices) < len(self._names) else ())

    def _likeliest(self, label: int) -> int | None:
        """A judge that failed its floors will do, since it may be the labels that made it fail."""
        proxy_model = self._evidence.proxy_model
        if proxy_model.proxy:
            return int(graded(proxy_model.proxy, self._corpus.labels.row[[label]]).argmax())
        for judge in self._evidence.panel.everyone:
            if len(accepted := judge.accept[[label]].indices):
                return int(accepted[0])
        return int(proxy_model.features.usual[label]) if self._labels_are_learnable else None

    @cached_property
    def _labels_are_learnable(self) -> bool:
        hits = self._evidence.proxy_model.features.usual == self._corpus.labels.code
        return bool(hits.mean() > self._counts.max() / self._counts.sum() + _LEARNABLE)
