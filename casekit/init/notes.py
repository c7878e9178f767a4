"""The guesses of `init` that the user may want to correct, each with its reason and its setting."""

import json
from collections.abc import Iterable

from casekit.corpus.cleaning.stripping import ONLY_THE_LABEL
from casekit.corpus.corpus import Corpus
from casekit.corpus.load import OTHER_CODER
from casekit.corpus.non_classes import may_be_no_class
from casekit.corpus.periods import periods
from casekit.errors import counted, listed, quoted
from casekit.evidence.headline import invalid_codes
from casekit.evidence.notes import repeated_codes
from casekit.evidence.sentences import invalid_code_lines
from casekit.init.propose import Proposal
from casekit.shell import argument


def proposal_notes(proposal: Proposal, corpus: Corpus, bare_codes: list[str]) -> list[str]:
    notes = _about_the_rows(proposal, corpus) + _about_other_answers(proposal, corpus)
    notes += [note for export in proposal.exports for note in export.notes]
    answers = [*proposal.others.recorded, *proposal.others.predictions, *proposal.others.coders]
    if runners_up := [
        name for name in proposal.roles.runners_up if name not in (*answers, proposal.roles.columns.get("ticket"))
    ]:
        notes.append(f"The label could also be {listed(runners_up)}. To choose, add: --label COLUMN --force")
    if proposal.format:
        notes.append(
            "The file is read with " + ", ".join(f"{key} {value!r}" for key, value in proposal.format.items()) + "."
        )
    if corpus.labels.several_a_row:
        notes.append(f"Some rows have several labels, {len(corpus.labels):,} in all. Each is checked on its own.")
    notes += repeated_codes(corpus) + invalid_code_lines(invalid_codes(corpus))
    if proposal.mapping and "ticks" not in proposal.roles.across:
        pairs = [f"{old} = {new}" for old, new in proposal.mapping.items()]
        notes.append(f"Taken for two spellings of one class, under `mapping`: {listed(pairs, 8)}.")
    if proposal.doubtful_twins:
        pairs = [f"{damaged} and {whole}" for damaged, whole in proposal.doubtful_twins]
        notes.append(
            f"These look like one code in two spellings: {listed(pairs, 8)}. If so, take the first of each out of "
            "`classes`, and it is read as the second."
        )
    if proposal.exclude:
        rows = counted(sum(proposal.exclude.values()), "row")
        notes.append(
            f"Left out as catch-alls, under `exclude`: {listed(proposal.exclude)} ({rows}). "
            "If one is a real class, move it to `classes`."
        )
    if proposal.missing:
        notes.append(f"Taken for no label, under `missing`: {listed(proposal.missing)}.")
    notes += may_be_no_classes(corpus, corpus.rubric.names)
    if problem := periods(corpus).problem:
        notes.append(problem)
    if further := corpus.dropped.get(OTHER_CODER):
        notes.append(
            f"Ids repeat, as with several coders, so {further:,} rows count only as votes for their id's label."
        )
    if coder := proposal.roles.offered.get("coder"):
        notes.append(f"To count each coding, and compare the coders, add: --coder {argument(coder)} --force")
    if weight := proposal.roles.offered.get("weight"):
        notes.append(
            f"{quoted(weight)} may be a survey weight, which the rate ignores. To use it, add: "
            f"--weight {argument(weight)} --force"
        )
    if corpus.rubric.codebook and (headings := sorted(corpus.rubric.headings)):
        titles = [corpus.rubric.titles[k] for k in headings]
        notes.append(f"Some rows are filed under a heading, which then counts as a class: {listed(titles, 5)}.")
    if proposal.fitting_rules:
        notes.append(
            f"The built-in {proposal.fitting_rules} rules suit these labels. To audit its shared classes instead "
            f"of your own, add: --rules {proposal.fitting_rules} --force"
        )
    if undescribed := [name for name in bare_codes if not proposal.classes[name].description]:
        notes.append(
            f"These labels are bare codes: {listed(undescribed, 8)}. Describe each under `classes`, "
            "or add: --codebook FILE --force"
        )
    return notes


def _about_the_rows(proposal: Proposal, corpus: Corpus) -> list[str]:
    """Whatever does not look like a column with a label for each text."""
    notes = []
    roles = proposal.roles
    label = roles.columns.get("label", "")
    if corpus.origin.absent:
        notes.append("No column holds the codebook's classes, so `fix` adds one. If one does: --label COLUMN --force")
    if proposal.format.get("header") == 0:
        notes.append(
            "The first row looks like the others, so it is read as data, and the columns go by their numbers. "
            "If it is a header, name its columns: --text COLUMN --label COLUMN --force"
        )
    if filled_down := proposal.format.get("fill_down"):
        notes.append(
            f"Each label is written once, over a group of rows, so {listed(filled_down)} is filled down. "
            "If those rows have no label, remove `fill_down`."
        )
    elif proposal.may_be_grouped:
        notes.append(
            "Most rows have no label. If it is written only on the first row of each group, add "
            f"`fill_down: [{json.dumps(label, ensure_ascii=False)}]` under `format`."
        )
    if ticket := roles.columns.get("ticket"):
        notes.append(
            f"{quoted(ticket)} repeats with other texts, so each ticket's messages are read as one text, and `fix` "
            "corrects all of its rows. If each row stands alone, remove `ticket` from `columns`."
        )
    if ticket := roles.offered.get("ticket"):
        notes.append(
            f"{quoted(ticket)} repeats with other texts and the same label. If those are the messages of one ticket, "
            f"add: --ticket {argument(ticket)} --force"
        )
    return notes


def _about_other_answers(proposal: Proposal, corpus: Corpus) -> list[str]:
    notes = []
    roles = proposal.roles
    others = proposal.others
    if codings := roles.across.get("codings"):
        notes.append(
            f"Taken as a column for each coder, by their headers and shared classes: {listed(codings, 8)}. `audit` "
            "compares them. To audit just one, add: --label COLUMN --force"
        )
    if others.coders:
        options = " ".join(f"--codings {argument(name)}" for name in others.coders)
        notes.append(
            f"Not used, since they hold class names under a coder's header: {listed(others.coders, 8)}. To audit and "
            f"compare coders, give each one's column: {options} --force"
        )
    for label, text in roles.other_questions.items():
        notes.append(
            f"{quoted(label)} has the same classes, but goes with the text in {quoted(text)}, so it is not used. "
            f"To audit it, run this again with: --text {argument(text)} --label {argument(label)} -o second.yaml"
        )
    if others.recorded:
        notes.append(
            f"Taken as recorded judges, since they hold sets of class names: {listed(others.recorded, 8)}. "
            "They vote on the rate, so remove from `judges` any that is none."
        )
    if others.predictions:
        notes.append(
            f"Taken as a classifier's predictions, since each cell is a class name: {listed(others.predictions, 8)}. "
            "If they are people's codings, add --codings COLUMN for each coder, and --force."
        )
    for name in others.gold:
        option = "" if name.lower() == "gold" else f" --gold {argument(name)}"
        notes.append(
            f"{quoted(name)} looks like gold, people's right answers, by its header and its class names. To use them: "
            f"`casekit review --in {argument(corpus.origin.files[0][0])}{option}`, with `--random` if their rows are "
            "a simple random sample."
        )
    return notes


def may_be_no_classes(corpus: Corpus, names: Iterable[str]) -> list[str]:
    """Of those that some row has."""
    rubric = corpus.rubric
    doubtful = [name for name in names if may_be_no_class(name) and not rubric.classes[rubric.find(name)].parent]
    if not (doubtful := [name for name in doubtful if rubric.find(name) in corpus.labels.code]):
        return []
    return [
        f"Kept as classes, though they may be none: {listed(doubtful, 8)}. If one is a catch-all, move it to "
        "`exclude`, and if it stands for no label, to `missing`."
    ]


def leak_notes(corpus: Corpus, patterns: list[str]) -> list[str]:
    if not patterns:
        return []
    notes = ["The texts hold their own label, which is taken out before they are judged. `strip` has an example."]
    if emptied := corpus.dropped.get(ONLY_THE_LABEL):
        notes.append(f"{emptied:,} of them say nothing else, so their rows are left out.")
    return notes
