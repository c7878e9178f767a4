"""What reviewers are told when they disagree."""

from collections.abc import Collection, Sequence

from casekit.errors import counted
from casekit.judges.people import People
from casekit.store.log import Answer

TALK_IT_OVER = "Talk it over and let one of you change their answer under Your answers, or ask one more colleague."


def after_answer(people: People, text: int, reviewer: str, team: Sequence[str]) -> str:
    """If their answer on this text does not stand."""
    if reviewer in (tied := people.tied.get(text, ())):
        others = " and ".join(sorted(set(tied) - {reviewer}))
        return f"You and {others} disagree on that row, so it stays as it is for now. {_way_out([tied], team)}"
    if reviewer in people.outvoted.get(text, ()):
        return "Your answer is saved, but colleagues have decided that row otherwise, and their majority stands."
    return ""


def news(people: People, texts: Collection[int], reviewer: str, team: Sequence[str]) -> str:
    """Of their earlier answers on these texts."""
    said = []
    if ties := [people.tied[text] for text in texts if reviewer in people.tied.get(text, ())]:
        said.append(f"A colleague disagrees with you on {counted(len(ties), 'earlier row')}. {_way_out(ties, team)}")
    if lost := sum(reviewer in people.outvoted.get(text, ()) for text in texts):
        said.append(f"Colleagues have decided {counted(lost, 'earlier row')} otherwise than you did.")
    return " ".join(said)


def after_sheet(people: People, answers: Sequence[Answer]) -> list[str]:
    """A line for each of its reviewers whose answers do not all stand."""
    lines = []
    for reviewer in dict.fromkeys(answer.who for answer in answers):
        texts = {answer.text for answer in answers if answer.who == reviewer}
        if tied := len(texts & people.ties_of(reviewer)):
            lines.append(
                f"{reviewer} and a colleague disagree on {counted(tied, 'row')}. Ask somebody else to take the second "
                "look, or talk it over and let one of them answer again."
            )
        if lost := sum(reviewer in people.outvoted.get(text, ()) for text in texts):
            lines.append(f"{reviewer} is outvoted on {counted(lost, 'row')}, where the majority stands.")
    return lines


def _way_out(ties: Sequence[Collection[str]], team: Sequence[str]) -> str:
    if all(set(team) - set(tied) for tied in ties):
        return "Somebody who has not answered will be asked."
    return f"Nobody else is there to ask. {TALK_IT_OVER}"
