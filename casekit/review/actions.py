"""What a reviewer can do on the page. Each action returns what the page is sent."""

from collections.abc import Callable
from typing import Any

from casekit.errors import InputError
from casekit.review import views
from casekit.review.class_list import ClassToAdd
from casekit.review.session import ReviewSession, Showing, Tab
from casekit.review.views import Json
from casekit.store.log import SECOND_LOOK


def _state(session: ReviewSession, tab: Tab, **more: Any) -> Json:
    return views.figures(session) | {"last": views.last_step(session.last_step(tab), session.snapshots.latest)} | more


def _showing(session: ReviewSession, tab: Tab, queue: str, shown: Showing | None, **more: Any) -> Json:
    return _state(session, tab, queue=queue, item=views.item(shown), **more)


def _add_class(session: ReviewSession, tab: Tab, name: str, description: str, parent: str, code: str) -> Json:
    return {"name": session.add_class(ClassToAdd(name, description, parent, code))}


def _add_mapping(session: ReviewSession, tab: Tab, old: str, new: str) -> None:
    session.add_mapping(old, new)


def _next(session: ReviewSession, tab: Tab, queue: str) -> Json:
    return _showing(session, tab, queue, session.next(tab, queue))


def _waiting(session: ReviewSession, tab: Tab, queue: str) -> Json:
    return {"waiting": session.has_more(tab, queue)}


def _answer(
    session: ReviewSession,
    tab: Tab,
    queue: str,
    ticket: str,
    classes: list[str] | None,
    left_out: list[int],
    by_rule: bool = False,
) -> Json:
    message = session.answer(tab, ticket, classes, left_out, by_rule)
    return _next(session, tab, queue) | {"message": message}


def _undo(session: ReviewSession, tab: Tab, queue: str) -> Json:
    try:
        answers, shown = session.undo(tab)
    except InputError as refusal:
        return _state(session, tab, message=str(refusal))
    answer = max(answers, key=lambda answer: len(answer.shown))
    queue = queue if answer.why == SECOND_LOOK else answer.why  # those are served under Measure too
    message = f"Took back your answer: {views.said(answer, session.snapshots.latest)}."
    if standing := session.standing_answer(tab, answer):
        message += f" Your other answer on this row stands: {views.said(standing, session.snapshots.latest)}."
    if session.was_downloaded(answers):
        message += " The corrected file from before still has it, so download that again."
    return _showing(session, tab, queue, shown, message=message)


def _history(session: ReviewSession, tab: Tab, search: str) -> Json:
    return views.history(session.history(tab.reviewer), session.snapshots.latest, search)


def _reopen(session: ReviewSession, tab: Tab, queue: str, entry: str) -> Json:
    for review in session.history(tab.reviewer):
        if views.entry_name(review) == entry:
            return _showing(session, tab, queue, session.reopen(tab, review))
    raise InputError("That answer has been taken back.")


BY_NAME: dict[str, Callable[..., Json | None]] = {
    action.__name__.removeprefix("_").removeprefix("add_"): action
    for action in (_add_class, _add_mapping, _next, _waiting, _answer, _undo, _history, _reopen)
}
