"""Up to 0.6, a class that dates showed to be renamed was left out of the prompt, and its latest name stood for it."""

from collections.abc import Collection, Mapping

from casekit.corpus.keys import digest
from casekit.corpus.rubric import Rubric
from casekit.store.log import Answer
from casekit.store.store import Store


def left_out_of(listed: Collection[str], rubric: Rubric, store: Store) -> dict[int, int]:
    """Each class that a prompt with these names left out, with the class that stood for it."""
    for record in store.names("renamed/"):
        pairs = dict((store.get(record) or {})["names"].tolist())
        if pairs.keys().isdisjoint(listed) and record == "renamed/" + digest("\n".join(sorted([*listed, *pairs]))):
            return {rubric.find(old): rubric.find(new) for old, new in pairs.items() if rubric.find(old) >= 0}
    return {}


def under_own_names(reply: Answer, labels: set[int], left_out: Mapping[int, int], rubric: Rubric) -> Answer:
    """On a text that is filed under a class that was left out, that takes the place of the one that stood for it."""
    if not reply.accepted:
        return reply
    accepted = []
    for k in map(rubric.find, reply.accepted):
        accepted += [label for label in labels if left_out.get(label, label) == k] or [k]
    return reply._replace(accepted=tuple(rubric.names[k] for k in accepted))
