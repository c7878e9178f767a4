"""How far each of a team has got, for the owner's page."""

import time
from collections import defaultdict
from collections.abc import Mapping

from casekit.errors import counted
from casekit.review.queues.measure import Measure
from casekit.review.snapshot import Snapshot
from casekit.review.team import Roster
from casekit.tables.names import fold

_SECONDS_PRESENT = 90  # an open page asks for the figures at least once a minute, even in the background


def team_progress(snapshot: Snapshot, roster: Roster, last_seen: Mapping[str, float]) -> list[dict[str, str]]:
    evidence = snapshot.evidence
    answered = defaultdict[str, set[int]](set)
    measured = defaultdict[str, set[int]](set)
    for answer in evidence.people.reviews:
        if answer.shown and answer.dataset_id in (None, evidence.corpus.dataset_id):
            answered[answer.who].add(answer.text)
            if answer.why == Measure.name:
                measured[answer.who].add(answer.text)
    spelt = {fold(who): who for who in answered}

    def said(name: str) -> str:
        who = spelt.get(fold(name), name)
        done = f"{counted(len(answered[who]), 'text')}, {len(measured[who]):,} under Measure"
        is_here = name in last_seen and time.monotonic() - last_seen[name] < _SECONDS_PRESENT
        return (done if answered[who] else "no answers yet") + (" · here now" if is_here else "")

    return [{"name": name, "said": said(name)} for name in (*roster.hashes, roster.owner)]
