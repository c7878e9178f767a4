"""Today's question beside those in the store: which is the same one, and how the others differ."""

import json
import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any, TypeVar

import numpy as np

from casekit.corpus.keys import digest
from casekit.errors import listed
from casekit.judges.hosted.prompt import CLASSES_FOLLOW, PARTIAL, Question
from casekit.store.log import Answer
from casekit.store.store import Store

Asked = TypeVar("Asked", bound=Question)


@dataclass(frozen=True)
class _Meaning:
    """A question without the order of its classes or its spacing."""

    settings: dict[str, Any]
    domain: str
    classes: dict[str, Any]
    task: str
    is_partial: bool

    @classmethod
    @lru_cache(maxsize=32)
    def of(cls, asked: str) -> "_Meaning":
        settings = json.loads(asked)
        domain, _, rest = settings.pop("prompt").rpartition(CLASSES_FOLLOW)
        lines, _, task = rest.partition("\n\n")
        classes = {}
        for entry in map(json.loads, filter(None, lines.split("\n"))):
            name = " ".join(entry.pop("name").split())
            classes[name] = {key: plain for key, value in entry.items() if (plain := _unspaced(value))}
        return cls(settings, _unspaced(domain), classes, task.removeprefix(PARTIAL), task.startswith(PARTIAL))

    def changes_from(self, old: "_Meaning") -> list[str]:
        reworded = [name for name, entry in self.classes.items() if old.classes.get(name, entry) != entry]
        classes = {
            "classes were added": [name for name in self.classes if name not in old.classes],
            "classes were removed": [name for name in old.classes if name not in self.classes],
            "descriptions changed": reworded,
        }
        changed_keys = [key for key, value in self.settings.items() if old.settings.get(key) != value]
        if self.domain != old.domain:
            changed_keys.append("domain")
        class_changes = [f"{what} ({listed(names, 3)})" for what, names in classes.items() if names]
        if self.is_partial != old.is_partial:
            class_changes = ["they were given on shortlists" if old.is_partial else "the class list has changed"]
        return class_changes + [f"`{key}` changed" for key in changed_keys]


def _unspaced(value: Any) -> Any:
    """Only the spaces between words count."""
    return [*map(_unspaced, value)] if isinstance(value, list) else " ".join(re.findall(r"\w+|\S", value))


def _hosted_questions(store: Store) -> list[str]:
    """A plug-in's have no prompt."""
    return [asked for asked in store.questions() if "prompt" in json.loads(asked)]


def as_first_asked(question: Asked, store: Store) -> Asked:
    """The question in the wording that the store has replies for, so that reordering classes buys nothing."""
    stored = _hosted_questions(store)
    if not stored or question.asked in stored:
        return question
    meaning = _Meaning.of(question.asked)
    same = next((asked for asked in stored if _Meaning.of(asked) == meaning), None)
    return replace(question, wording=json.loads(same)["prompt"]) if same else question


def without_earlier_names(question: Asked, store: Store, found: Mapping[int, int]) -> Asked:
    """With renamed classes under one name: those that were when a panel first got this list, or else those `found`.

    A judge that has had both names keeps them, so that nothing is bought again.
    """
    kept = store.get(_renamed_key(question))
    if not (kept or found) or question.is_partial or as_first_asked(question, store).asked in store.questions():
        return question
    find = question.rubric.find
    return replace(question, renamed={find(old): find(new) for old, new in kept["names"].tolist()} if kept else found)


def keep_renamed(question: Question, store: Store) -> None:
    if question.renamed and not store.get(_renamed_key(question)):
        names = np.array(question.rubric.names)
        store.put(_renamed_key(question), {"names": names[np.array([*question.renamed.items()])]})


def _renamed_key(question: Question) -> str:
    return "renamed/" + digest("\n".join(sorted(question.rubric.names)))


def stored_replies(question: Question, store: Store) -> dict[str, Answer]:
    """By the key of each text, in whichever wording of this question they were asked."""
    return store.log.replies(as_first_asked(question, store).asked)


def whole_list_replies(question: Question, store: Store) -> dict[str, Answer]:
    """For a question on shortlists, the replies that were bought with every class, if none of those has changed."""
    replies: dict[str, Answer] = {}
    stored = {asked: then for asked in _hosted_questions(store) if not (then := _Meaning.of(asked)).is_partial}
    if not stored:
        return replies
    now = _Meaning.of(replace(question, shortlists=None, wording=None).asked)
    for asked, then in reversed(stored.items()):
        if replace(then, classes=now.classes) == now and then.classes.items() <= now.classes.items():
            shown = tuple(then.classes)
            replies |= {key: reply._replace(shown=shown) for key, reply in store.log.replies(asked).items()}
    return replies


def earlier_replies(question: Question, store: Store) -> list[tuple[str, dict[str, Answer]]]:
    """For each other wording that this judge has answered, latest first: what has changed since, and the replies."""
    now = _Meaning.of(question.asked)
    earlier = []
    for asked in reversed(_hosted_questions(store)):
        then = _Meaning.of(asked)
        replies = store.log.replies(asked)
        is_its_own = then.task == now.task and any(reply.who == question.judge.name for reply in replies.values())
        if is_its_own and then.is_partial == now.is_partial and (changes := now.changes_from(then)):
            earlier.append(("; ".join(changes), replies))
    return earlier


def set_aside(question: Question, left: Collection[int], current: Sequence[Question], store: Store) -> list[str]:
    """What the plan has to say if the source texts `left` were bought before. `current` has every judge's question."""
    now = _Meaning.of(question.asked)
    name = question.judge.name
    notes: list[str] = []
    in_use = {other.asked for other in current}
    for asked in _hosted_questions(store) if left else ():
        then = _Meaning.of(asked)
        if asked in in_use or then.task != now.task or then.settings["model"] != now.settings["model"]:
            continue
        why = "; ".join(now.changes_from(then))
        if why and not notes and (paid := sum(reply.text in left for reply in store.log.replies(asked).values())):
            notes.append(
                f"{name}: {paid:,} earlier replies are set aside, and those texts are bought again: {why}. "
                "The replies stay in the store, and count again if you undo that."
            )
        notes += [
            f"{name}: batch {batch.vendor_id or '(unconfirmed)'}, of {len(batch.texts):,} texts, is still pending for "
            f"an earlier question ({why}), and will be billed. Undo that change to collect it, or cancel it in the "
            "vendor's console."
            for batch in store.open_batches(asked)
        ]
    return notes
