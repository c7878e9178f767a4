"""methods.md: how the figures came about, in a paragraph that a paper can take over, and table by table."""

import re
from collections.abc import Sequence

from casekit.display import markdown, number, percent, span
from casekit.evidence.evidence import Evidence
from casekit.evidence.floors import JudgeFloors
from casekit.evidence.sentences import beside_mistakes_lines, rate_lines
from casekit.judges.bundled import Bundled
from casekit.report.bundle.exports import named_tables
from casekit.report.bundle.table_methods import references, table_methods
from casekit.report.contents import Report

_STATUS = {"certified": "passed", "inconclusive": "neither passed nor failed", "failed": "failed, and did not vote"}
_THREE_RATES = (
    "Three rates went through that estimator: mistakes, which reviewers would change (`human.corrected`); labels that "
    "they keep by a house rule (`human.by_rule`); and both together, which their text does not support "
    "(`human.unsupported`). A rejected label that was kept with no reason counts in the upper bounds of the last two."
)
_ABOUT_TABLES = (
    "Each is in `tables/`. In the CSV files, shares run from 0 to 1, and `low` and `high` bound a 95% interval. Where "
    "people have measured the rate, the rates of parts are of mistakes, and otherwise of the panel's rejections."
)


def methods(report: Report, evidence: Evidence, judges: Sequence[Bundled]) -> str:
    floors = evidence.panel.certification.result(evidence.panel.ok)
    done = [*_judges(report, evidence, judges), *_floors(floors.judges), *_people(report), *report.every("methods")]
    sentences = [*report.every("materials"), *done, *_estimate(report, evidence)]
    again = "`casekit audit`, `floors`, `graph` and `score` in this folder give the same figures, with no key."
    tables = table_methods({name: table.title for name, table in named_tables(report).items()})
    parts = ["# Methods", " ".join(sentences), again, "## The tables", _ABOUT_TABLES, tables]
    if cited := references(parts):
        parts += ["## References", cited]
    return "\n\n".join([*parts, "## The prompt", *_prompts(judges, report)]) + "\n"


def _judges(report: Report, evidence: Evidence, judges: Sequence[Bundled]) -> list[str]:
    panel = evidence.panel
    has_answered = {judge.name for judge in panel.certification.floors.values() if judge.answered}
    judges = [judge for judge in judges if judge.name in has_answered]
    proxies, voters = (
        "; ".join(f"{markdown(judge.name)} ({markdown(judge.description)})" for judge in judges if judge.role == role)
        for role in ("screen", "voter")
    )
    lines = [f"The texts were ranked by the judge {proxies}, which had no vote."] if proxies else []
    if not voters:
        return lines

    lines.append(f"The panel's judges were {voters}.")
    if any(judge.was_told for judge in judges):
        shown = "every class, and not its label"
        if size := evidence.corpus.shortlist:
            shown = f"a shortlist of {size} classes, with its label among them unmarked"
        lines.append(f"Each hosted judge was shown a text with {shown}, and named all classes that fit.")
    lines.append(f"They judged {report.rates.judged:,} rows, and a label was unsupported if most of them rejected it.")
    if panel.design and panel.voters:
        lines.append(f"Among those rows was a probability sample of {panel.survey.random_answers:,} texts.")
    if len(panel.design.active.texts):
        lines.append("Others were picked for looking wrong, and counted only for themselves.")
    return lines


def _floors(judges: Sequence[JudgeFloors]) -> list[str]:
    results = [
        f"{markdown(judge.name)} {_STATUS[judge.status]} (recorded {number(judge.recorded_acceptance, 2)}, shuffled "
        f"{number(judge.shuffled_acceptance, 2)}, random {number(judge.random_acceptance, 2)})"
        for judge in judges
        if judge.answered
    ]
    if not results:
        return []
    return [
        "Judges were tested against discriminant floors: they had to accept recorded labels far more often than "
        f"shuffled labels and random classes. Of them, {'; '.join(results)}."
    ]


def _people(report: Report) -> list[str]:
    if not (human := report.rates.human):
        return ["No person reviewed the labels."]
    reviewers = "One reviewer" if len(human.reviewers) == 1 else f"{len(human.reviewers)} reviewers"
    line = f"{reviewers} answered {human.reviewed:,} rows"
    if human.gold:
        return [f"{line}, among them gold labels for a simple random sample of {human.at_random:,} texts."]
    if not human.at_random:
        return [f"{line}, none of them drawn at random."]
    lines = [f"{line}, among them a probability sample of {human.at_random:,} texts, without seeing their labels."]
    if human.second_look:
        return [*lines, f"{human.second_look:,} rows with a rejected label had not had a second look."]
    return [*lines, "Any label that one reviewer alone rejected had a second look, with the label in view."]


def _estimate(report: Report, evidence: Evidence) -> list[str]:
    rates = report.rates
    if not evidence.headline:
        return ["No rate was measured."]
    lines = ["The rate is the share among the judged labels, with a score interval (Wilson, 1927) for rows like these."]
    if evidence.headline.sampled:
        lines = [
            "The rate was estimated by prediction-powered inference (Angelopoulos et al., 2023), a model-assisted "
            "regression estimator (Särndal et al., 1992), with an interval that inverts a score test."
        ]
    lines.append("Undecided labels count as wrong in the upper bound only.")
    if rates.rate_by == "people" and rates.human and rates.human.by_rule:
        lines.append(_THREE_RATES)
    if rates.weighted_by:
        lines.append(f"Rows were weighted by {markdown(rates.weighted_by)}, and any clusters of a survey were ignored.")
    lines += [rate_lines(rates)[0], *beside_mistakes_lines(rates)]
    if rates.rate_by == "people" and rates.human and rates.human.overturned and not rates.human.gold:
        blind = rates.human.blind
        lines.append(f"By the blind answers alone, {percent(blind.rate)} ({span(blind)}) were rejected.")
    return lines if rates.measured else [*lines, "That is not a measured rate for the whole file."]


def _prompts(judges: Sequence[Bundled], report: Report) -> list[str]:
    told: dict[str, list[str]] = {}
    for judge in (judge for judge in judges if judge.was_told):
        told.setdefault(str(judge.was_told), []).append(markdown(judge.name))
    left_out = "" if report.request.texts else " Any domain, descriptions and examples are left out here."
    parts = []
    for prompt, names in told.items():
        fence = "`" * max(3, *(len(run) + 1 for run in re.findall("`*", prompt)))
        parts.append(f'For {", ".join(names)}, each text followed this, as `{{"text": ...}}`.{left_out}')
        parts.append(f"{fence}text\n{prompt}\n{fence}")
    return parts or ["casekit prompted no model for these figures."]
