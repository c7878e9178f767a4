"""The warnings and caveats about the evidence, which go with any result as its `notes`."""

import json
from pathlib import Path

import pandas as pd

from casekit.corpus.cleaning.stripping import find_leaks
from casekit.corpus.corpus import Corpus
from casekit.corpus.mapping_file import names_a_table
from casekit.corpus.masking import mask
from casekit.corpus.rubric import mapping_advice
from casekit.display import first_few
from casekit.errors import counted, listed, quoted
from casekit.evidence.class_changes import LostClass, lost_classes
from casekit.evidence.evidence import Evidence
from casekit.evidence.floors import MIN_ANSWERED, JudgeFloors
from casekit.evidence.headline import Headline
from casekit.evidence.panel import NoVotes, Panel
from casekit.evidence.people import Reviewed
from casekit.shell import hint

_MOST_LOST = 10  # classes that get a note each


def no_votes(problem: NoVotes) -> str:
    return {
        NoVotes.ALL_FAILED: "There is no rate: no judge could tell right labels from wrong. Check that `columns` names "
        "the right text and label, describe the classes, merge those that overlap, or add a stronger hosted judge. "
        f"Rows are still ranked, by `p_wrong`, and people can measure the rate: {hint('review')}.",
        NoVotes.NOT_RUN: f"No row is judged yet under these classes and settings. Run {hint('judge')}.",
        NoVotes.ONLY_REVIEWED: "In this wording, the panel has read only the texts that people answered, which serve "
        f"{hint('calibrate')}. For its rate and its corrections, run {hint('judge')}.",
        NoVotes.NO_ANSWERS: "No judge has answered any row.",
    }[problem]


def _set_aside(reason: str) -> str:
    return {
        "label_not_offered": "the row's label was not among the classes that the reviewer saw. If that class was "
        "renamed, add its old name to `mapping`",
        "text_gone": "the text is no longer among the audited rows",
        "text_was_cut": f"the text was shown in part, and has gained content since. {hint('review')} asks again",
        "reviewer_failed": "the reviewer's ticks do not follow the texts",
    }[reason]


def _widened(whose: str, remedy: str) -> str:
    return (
        f"So many rows were changed or deleted without an answer that {whose} interval is twice as wide. "
        f"{remedy} narrows it again, and keeps every answer."
    )


def edited_sample() -> str:
    return (
        "There are no defensible scores, since the sample's rows were corrected and the others were not. "
        f"{hint('judge', '--sample N --seed S')} with a new seed draws afresh, and keeps every answer."
    )


def about_answers(evidence: Evidence) -> list[str]:
    """What every result has to say about the answers behind it."""
    return _panel(evidence.panel, bool(evidence.people) and evidence.review.measured) + about_people(evidence)


def about_people(evidence: Evidence) -> list[str]:
    notes = [_lost(lost) for lost in lost_classes(evidence)[:_MOST_LOST]]
    notes += [
        f"{repeat.first} and {repeat.second} gave the same answers on all {counted(len(repeat.texts), 'text')} of a "
        "sheet. In case that is one sheet under two names, they have one vote, and their rejections need a second "
        "look. If it is, report no agreement between them."
        for repeat in evidence.people.repeats
    ]
    for why, count in evidence.set_aside.items():
        notes.append(
            f"{count:,} of people's answers {'is' if count == 1 else 'are'} set aside, because {_set_aside(why)}."
        )
    return notes


def _lost(lost: LostClass) -> str:
    said = f"{quoted(lost.name)} is no longer a class."
    if lost.renamed_to:
        said += f" Its code now has the unrelated title {quoted(lost.renamed_to)}, which no earlier answer counts for."
    if lost.texts:
        said += f" People chose it for {counted(lost.texts, 'text')}, which `fix` cannot move and `review` asks again."
    return f"{said} If it was renamed, {mapping_advice(lost.name, lost.renamed_to)}"


def _lost_to_errors(floors: JudgeFloors) -> bool:
    return floors.failures.get("error", 0) > (1 - MIN_ANSWERED) * (floors.answered + floors.failed)


def _about_a_judge(item: JudgeFloors) -> str:
    sentences = []
    if item.status == "failed":
        sentences.append(f"{item.name} failed its checks and does not vote: {item.reason}.")
    if item.status == "failed" and item.failures.get("off_list"):
        sentences.append(
            f"{item.name} often names what is no class, which counts as no answer. If that is a label under "
            "`exclude`, move it to `classes`; if it is another spelling, add it to `mapping`."
        )
    if cut := item.failures.get("prompt_cut"):
        sentences.append(
            f"{item.name}'s server cut {counted(cut, 'prompt')}, so those replies do not count. Give the model a "
            f"longer context, and run {hint('judge')} again."
        )
    if item.read_in_part and item.kind == "hosted":
        sentences.append(
            f"{item.name} read only part of {counted(item.read_in_part, 'long text')}. Its `max_chars` sets how much."
        )
    return " ".join(sentences)


def _panel(panel: Panel, by_people: bool) -> list[str]:
    """Nothing rests on the local judge, so only its failing is of any concern."""
    notes = [no_votes(panel.problem)] if panel.problem else []
    if panel.problem is NoVotes.ALL_FAILED and any(map(_lost_to_errors, panel.certification.floors.values())):
        notes = [f"There is no rate: too many calls ended in errors. {hint('judge')} tries those again."]
    if by_people and panel.problem is NoVotes.ALL_FAILED:
        notes = ["Every judge failed its checks. People's rate does not depend on them."]
    floors = panel.certification.floors
    notes += first_few([*filter(None, map(_about_a_judge, floors.values()))], hint("floors", "--json"))
    voting = [floors[judge.name] for judge in panel.voters]
    unclear = [item.name for item in voting if item.status == "inconclusive" and item.answered]
    if unclear and not by_people:
        notes.append(
            f"{', '.join(unclear)}: not clearly able to tell right labels from wrong, though still voting. "
            f"{hint('floors')} says why. {hint('review')}, and then {hint('calibrate')}, will settle it."
        )
    if panel.left and not panel.problem:
        left = ", ".join(f"{name} {count:,}" for name, count in panel.left.items())
        notes.append(f"Rows still to judge: {left}. Run {hint('judge')} again, with the same options.")
    if panel.undrawn and not panel.problem:
        notes.append(
            f"{counted(panel.undrawn, 'row')} came after the sample was drawn. "
            f"Run {hint('judge', '--sample N')} again to take them in."
        )
    if panel.survey.spent:
        notes.append(_widened("the panel's", hint("judge", "--sample N")))
    return notes


def headline_notes(evidence: Evidence, result: Headline, quoting: bool = True) -> list[str]:
    """A rate that people have measured does not hang on the local judge's floors, nor on a judge that is unsure."""
    notes = about_answers(evidence) + result.notes
    notes += about_reviewers(result.human) if result.human else []
    notes += about_texts(evidence, quoting)
    voters = evidence.panel.voters
    if result.rate_by == "panel" and len(voters) == 1 and voters[0].kind != "hosted":
        notes.append(
            f"The rate rests on one judge, {voters[0].name}. If that is a model that was fitted to these labels, it "
            "measures nothing: give it as `pred_probs` instead."
        )
    if unmatched := evidence.corpus.unmatched:
        names = listed(mask(pd.Series(unmatched, dtype="str")), 10) if quoting else "…"
        if names_a_table(mapping := evidence.corpus.config.mapping):
            notes.append(
                f"{Path(mapping).name} has no line for these categories, so their rows are left out: {names}. "
                f"Add them, or have {hint('map', '--to CLASSES -o FOLDER')} draft their lines."
            )
        else:
            notes.append(f"No rule matched these categories, so their rows are left out: {names}.")
    return notes


def repeated_codes(corpus: Corpus) -> list[str]:
    repeated = corpus.rubric.repeated_codes if corpus.rubric.codebook else {}
    return [
        f"The code {quoted(code)} stands {'twice' if len(names) == 2 else 'several times'} in the codebook, for "
        f"{listed(names, 3)}. A row with it counts as invalid, until each of those has a code of its own."
        for code, names in list(repeated.items())[:5]
    ]


def about_texts(evidence: Evidence, quoting: bool = True) -> list[str]:
    corpus = evidence.corpus
    notes = []
    if patterns := find_leaks(corpus, corpus.strip):
        notes.append(
            "Many texts hold their own label, which gives it away to judges and reviewers, so the rate is too low. "
            f"Add under `strip.patterns` in corpus.yaml: {', '.join(map(json.dumps, patterns)) if quoting else '…'}"
        )
    if count := evidence.people.on_leaked_labels:
        notes.append(
            f"{count:,} answers were given while the text held its label, so they count only for their own rows."
        )
    return notes


def about_reviewers(human: Reviewed) -> list[str]:
    notes = [
        f"{item.name} {item.failure}, so their answers measure nothing and change no label."
        for item in human.floors
        if item.failure
    ]
    notes += [
        f"{name} always ticks just one class, where others find that several fit. Tick every class that fits: each "
        "label that is left out needs a second look."
        for name in human.tick_just_one
    ]
    if human.conflicts:
        notes.append(
            f"Reviewers disagree on {counted(human.conflicts, 'label')}. A second look by somebody who has not "
            "answered settles each, and so does one of them changing their answer."
        )
    if human.spent:
        notes.append(_widened("people's", hint("review")))
    return notes
