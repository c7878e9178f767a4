"""Today's question beside those in the store: which of them still stand, and how the others differ."""

import json
import re
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any

from casekit.corpus.rubric import Rubric
from casekit.errors import listed
from casekit.judges.hosted.prompt import CLASSES_FOLLOW, PARTIAL, Question
from casekit.judges.logged import Listed, with_better
from casekit.store.arrays import classes_today
from casekit.store.log import Answer
from casekit.store.store import Store


@dataclass(frozen=True)
class _Meaning:
    """A question without the order of its classes or its spacing."""

    settings: dict[str, Any]
    domain: str
    classes: dict[str, dict[str, Any]]
    task: str
    is_partial: bool

    @classmethod
    @lru_cache(maxsize=32)
    def of(cls, asked: str) -> "_Meaning":
        settings = json.loads(asked)
        domain, _, rest = settings.pop("prompt").rpartition(CLASSES_FOLLOW)
        lines, _, task = rest.partition("\n\n")
        classes = {entry.pop("name"): entry for entry in map(json.loads, filter(None, lines.split("\n")))}
        return cls(settings, _unspaced(domain), classes, task.removeprefix(PARTIAL), task.startswith(PARTIAL))


def _unspaced(value: Any) -> Any:
    """Only the spaces between words count."""
    return [*map(_unspaced, value)] if isinstance(value, list) else " ".join(re.findall(r"\w+|\S", value))


def _described(entry: dict[str, Any], rubric: Rubric) -> dict[str, Any]:
    """What a prompt says of a class. Its parent may be a class too, and have been renamed."""
    if "parent" in entry and (parent := rubric.find(entry["parent"])) >= 0:
        entry = entry | {"parent": rubric.names[parent]}
    return {key: plain for key, value in entry.items() if (plain := _unspaced(value))}


def _class_changes(then: _Meaning, now: _Meaning, rubric: Rubric) -> list[str]:
    if (classes := classes_today(then.classes, rubric)) is None:
        gone = [name for name in then.classes if name not in now.classes]
        return [f"classes were merged or removed, or renamed with no line under `mapping` ({listed(gone, 3)})"]
    names = [rubric.names[k] for k in classes]
    reworded = [
        name
        for name, entry in zip(names, then.classes.values(), strict=True)
        if entry != now.classes[name] and _described(entry, rubric) != _described(now.classes[name], rubric)
    ]
    return [f"descriptions changed ({listed(reworded, 3)})"] if reworded else []


def _history(question: Question, store: Store) -> Iterator[tuple[str, _Meaning, str]]:
    """Each stored question with this task, the oldest first, and why it no longer stands, if so."""
    stored = [asked for asked in store.questions() if "prompt" in json.loads(asked)]  # a plug-in's have none
    for asked in reversed(stored):
        then = _Meaning.of(asked)
        now = _Meaning.of((question if then.is_partial else replace(question, shortlists=None)).asked)
        if then.task != now.task:
            continue
        changes = _class_changes(then, now, question.rubric)
        if then.is_partial and not question.is_partial:
            changes.append("they were given on shortlists")
        changes += [f"`{key}` changed" for key, value in now.settings.items() if then.settings.get(key) != value]
        if then.domain != now.domain:
            changes.append("`domain` changed")
        yield asked, then, "; ".join(changes)


def standing(question: Question, store: Store) -> list[Listed]:
    """The stored questions whose replies can answer this one, the oldest first."""
    return [Listed(asked, tuple(then.classes)) for asked, then, changes in _history(question, store) if not changes]


def replies_to(questions: Sequence[Listed], store: Store) -> dict[str, Answer]:
    replies: dict[str, Answer] = {}
    for asked, _ in questions:
        replies = with_better(replies, store.log.replies(asked))
    return replies


def earlier_replies(question: Question, store: Store) -> list[tuple[str, dict[str, Answer]]]:
    """For each other wording that this judge has answered, latest first: what has changed since, and the replies."""
    earlier = [
        (changes, store.log.replies(asked))
        for asked, then, changes in _history(question, store)
        if changes and then.is_partial == question.is_partial
    ]
    name = question.judge.name
    return [(why, replies) for why, replies in reversed(earlier) if any(r.who == name for r in replies.values())]


def set_aside(question: Question, left: Collection[int], current: Sequence[Question], store: Store) -> list[str]:
    """What the plan has to say if the source texts `left` were bought before. `current` has every judge's question."""
    if not left:
        return []
    name = question.judge.name
    in_use = {asked for other in current for asked, _ in standing(other, store)}
    lapsed = {
        asked: why
        for asked, then, why in _history(question, store)
        if asked not in in_use and then.settings["model"] == question.judge.model
    }
    paid = {r.text: why for asked, why in lapsed.items() for r in store.log.replies(asked).values() if r.text in left}
    notes = [
        f"{name}: {count:,} earlier replies are set aside, and those texts are bought again: {why}. "
        "The replies stay in the store, and count again if you undo that."
        for why, count in Counter(paid.values()).items()
    ]
    return notes + [
        f"{name}: batch {batch.vendor_id or '(unconfirmed)'}, of {len(batch.texts):,} texts, is still pending for "
        f"an earlier question ({why}), and will be billed. Undo that change to collect it, or cancel it in the "
        "vendor's console."
        for asked, why in lapsed.items()
        for batch in store.open_batches(asked)
    ]
