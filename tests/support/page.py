"""A reviewer at the page, without a browser."""

import time
from contextlib import closing, contextmanager

from casekit.review.session import ReviewSession
from casekit.store.log import FITS, RULE


@contextmanager
def opened(study, seed=None, each_group=False, team=()):
    with closing(ReviewSession(study._workspace, seed=seed, each_group=each_group, team=team)) as session:
        yield session


def settled(session):
    """The snapshot, once it knows every answer."""
    while session.is_behind(snapshot := session.snapshots.latest):
        assert not session.snapshots.problem
        time.sleep(0.01)
    return snapshot


def followed(session):
    """Wait until the page has read the files as they are now."""
    snapshots = session.snapshots
    while snapshots.is_behind_the_files():
        snapshots.renew()
        time.sleep(0.01)


def answer_on(session, ticks, count, queue="measure", reviewer="model", reason=None):
    """`ticks(text, item)` gives each answer. Returns the texts and items that were shown.

    Second looks that come up in another queue are answered too, and neither counted nor returned.
    With a `reason`, any label in view stays, for that reason. `ticks` may also give one, in place of classes.
    """
    tab, shown = session.tab(reviewer, reviewer), []
    while showing := session.next(tab, queue) or (settled(session) and session.next(tab, queue)):
        if len(shown) == count and showing.item.queue == queue:
            break
        text = showing.snapshot.evidence.corpus.texts["text"].iloc[showing.item.rows[0]]
        said = reason if reason and showing.item.label else ticks(text, showing.item)
        if said in (FITS, RULE):
            session.answer(tab, showing.ticket, showing.item.labels, by_rule=said == RULE)
        else:
            session.answer(tab, showing.ticket, said)
        if showing.item.queue == queue:
            shown.append((text, showing.item))
        if len(shown) == count and queue != "measure":
            break
    session.leave(tab.id)
    return shown


def truthful(frame):
    truth = dict(zip(frame["text"], frame["truth"], strict=True))
    return lambda text, item: truth[text].split("|")
