"""What a reviewer can do on the page. Each action returns what the page is sent."""

from collections.abc import Callable
from typing import Any, Literal

from casekit.errors import InputError
from casekit.judges.ballot import IN_BULK, TABLE
from casekit.review import beside, owner_actions, table_view, views
from casekit.review.items import TABLE_ROW
from casekit.review.queues import QUEUES
from casekit.review.session import ReviewSession, Showing, Tab
from casekit.review.table import Listing, Selection, Verb
from casekit.review.table_lines import Order, Query, State
from casekit.review.team import for_colleagues
from casekit.review.views import Json
from casekit.store.log import SECOND_LOOK


def _state(session: ReviewSession, tab: Tab, **more: Any) -> Json:
    last = views.last_step(session.last_step(tab), session.snapshots.latest, session.table.lines())
    return views.figures(session) | {"last": last} | more


def _showing(session: ReviewSession, tab: Tab, queue: str, shown: Showing | None, **more: Any) -> Json:
    session.table.close(tab)
    return _state(session, tab, queue=queue, item=views.item(shown), **more)


def _listing(session: ReviewSession, tab: Tab, queue: str, listing: Listing | None, **more: Any) -> Json:
    return _state(session, tab, queue=queue, item=table_view.item(session, tab, listing), **more)


def _in_groups(queue: str) -> bool:
    return queue in QUEUES and QUEUES[queue].in_groups


@for_colleagues
def _next(session: ReviewSession, tab: Tab, queue: str, passing: bool = False) -> Json:
    if queue == TABLE:
        return _listing(session, tab, queue, session.table.search(tab, Query()))
    if not _in_groups(queue):
        return _showing(session, tab, queue, session.next(tab, queue))
    listing = session.table.open_group(tab, queue, passing)
    is_hidden = not listing and session.has_more(tab, queue)
    message = "The other rows here are hidden, since Measure asks about them next." if is_hidden else ""
    return _listing(session, tab, queue, listing, message=message)


@for_colleagues
def _again(session: ReviewSession, tab: Tab, queue: str, ticket: str) -> Json:
    message = "The list of categories has just changed. This is the same row, and nothing was saved: please look again."
    return _showing(session, tab, queue, session.again(tab, ticket), message=message)


@for_colleagues
def _waiting(session: ReviewSession, tab: Tab, queue: str) -> Json:
    if _in_groups(queue):
        return {"waiting": bool(session.table.first_group(queue, session.snapshots.latest, set()))}
    return {"waiting": queue == TABLE or session.has_more(tab, queue)}


@for_colleagues
def _answer(
    session: ReviewSession, tab: Tab, queue: str, ticket: str, classes: list[str] | None, by_rule: bool = False
) -> Json:
    message = session.answer(tab, ticket, classes, by_rule)
    return _next(session, tab, queue) | {"message": message}


@for_colleagues
def _search(
    session: ReviewSession, tab: Tab, search: str, label: str, suggested: str, state: State | Literal[""], order: Order
) -> Json | None:
    return table_view.item(session, tab, session.table.search(tab, Query(search, label, suggested, state, order)))


@for_colleagues
def _lines(session: ReviewSession, tab: Tab, ticket: str, start: int) -> Json | None:
    return table_view.item(session, tab, session.table.listing(tab, ticket), start)


@for_colleagues
def _decide(
    session: ReviewSession,
    tab: Tab,
    ticket: str,
    all: bool,
    flipped: list[int],
    verb: Verb,
    to: str = "",
    only: int | None = None,
    start: int = 0,
) -> Json:
    """The rows stay on the page, unless that was the last of a group."""
    listing = session.table.listing(tab, ticket)
    message = session.table.decide(tab, listing, Selection(all, flipped), verb, to, only)
    if listing.group and not len(session.table.visible(listing)):
        return _next(session, tab, listing.queue) | ({"message": message} if message else {})
    return _state(session, tab, table=table_view.item(session, tab, listing, start), message=message)


@for_colleagues
def _undo(session: ReviewSession, tab: Tab, queue: str) -> Json:
    if removed := owner_actions.undo_adding(session, tab):
        return _state(session, tab, message=removed)
    answers = session.last_step(tab)
    in_the_table = answers and answers[0].why in (*IN_BULK, TABLE_ROW)
    try:
        shown = session.table.undo(tab, answers) if in_the_table else session.undo(tab)[1]
    except InputError as refusal:
        return _state(session, tab, message=str(refusal))
    message = f"Took back your answer: {views.said_of_all(answers, session.snapshots.latest)}."
    if len(answers) == 1 and (standing := session.standing_answer(tab, answers[0])):
        message += f" Your other answer on this row stands: {views.said(standing, session.snapshots.latest)}."
    if removed := owner_actions.undo_adding(session, tab):  # it was added for this answer
        message += f" {removed}"
    if session.was_downloaded(answers):
        message += " The corrected file from before still has it, so download that again."
    if isinstance(shown, Listing):
        return _listing(session, tab, shown.queue, shown, message=message)
    queue = queue if answers[0].why == SECOND_LOOK else answers[0].why  # those are served under Measure too
    return _showing(session, tab, queue, shown, message=message)


@for_colleagues
def _history(session: ReviewSession, tab: Tab, search: str) -> Json:
    return views.history(session.history(tab.reviewer), session.snapshots.latest, search, session.table.lines())


@for_colleagues
def _reopen(session: ReviewSession, tab: Tab, queue: str, entry: str) -> Json:
    answers = [review for review in session.history(tab.reviewer) if views.entry_name(review) == entry]
    if not answers:
        raise InputError("That answer has been taken back.")
    if len(answers) == 1:
        return _showing(session, tab, queue, session.reopen(tab, answers[0]))
    return _listing(session, tab, TABLE, session.table.reopen(tab, TABLE, answers))


def _hand_over(session: ReviewSession, tab: Tab) -> None:
    session.hand_over(tab)


BY_NAME: dict[str, Callable[..., Json | None]] = {
    action.__name__.removeprefix("_").removeprefix("add_"): action
    for action in (
        *owner_actions.ALL,
        beside.note,
        beside.notes,
        _next,
        _again,
        _waiting,
        _answer,
        _undo,
        _history,
        _reopen,
        _hand_over,
        _search,
        _lines,
        _decide,
    )
}
