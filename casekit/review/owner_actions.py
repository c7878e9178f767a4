"""What only the owner does on the page: change the class list, and go on from the corrected file."""

from contextlib import closing
from typing import Any

from casekit.errors import InputError
from casekit.review import class_list, going_on
from casekit.review.download import reread
from casekit.review.session import ReviewSession, Tab


def add_class(session: ReviewSession, tab: Tab, name: str, description: str, parent: str, code: str) -> dict[str, Any]:
    name = session.add_class(class_list.ClassToAdd(name, description, parent, code))
    session.added_on[tab.id, _last_step(session, tab)] = name
    return {"name": name}


def undo_adding(session: ReviewSession, tab: Tab) -> str:
    """Remove the class that this page has added since its last step, unless something uses it. Says so, if it did."""
    if not (name := session.added_on.pop((tab.id, _last_step(session, tab)), None)):
        return ""
    try:
        return remove_class(session, tab, name, "")["message"]
    except InputError:
        return ""


def add_mapping(session: ReviewSession, tab: Tab, old: str, new: str) -> None:
    session.add_mapping(old, new)


def rename_class(session: ReviewSession, tab: Tab, old: str, new: str) -> dict[str, Any]:
    with session.snapshots.editing():
        class_list.rename_class(session.snapshots.latest.evidence.corpus, session.settings_file, old, new)
    return {"message": f"“{old}” is now called “{new.strip()}”."}


def remove_class(session: ReviewSession, tab: Tab, name: str, into: str) -> dict[str, Any]:
    """With `into`, that is a merge."""
    with session.snapshots.editing(), closing(session.store.another()) as store:
        corpus = session.snapshots.latest.evidence.corpus
        class_list.remove_class(corpus, session.settings_file, name, into, store.log.of_people())
        session.forget_added(name)
    return {"message": f"“{name}” is now part of “{into}”." if into else f"Removed the category “{name}”."}


def go_on(session: ReviewSession, tab: Tab) -> dict[str, Any]:
    with session.snapshots.editing():
        return {"message": going_on.go_on(reread(session), session.judges)}


ALL = add_class, add_mapping, rename_class, remove_class, go_on


def _last_step(session: ReviewSession, tab: Tab) -> str | None:
    return next((answer.step for answer in session.last_step(tab)), None)
