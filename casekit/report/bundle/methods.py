"""methods.md: how the figures came about, in a paragraph that a paper can take over."""

import re
from collections.abc import Sequence
from importlib.metadata import version

from casekit.display import number, percent, plain, points, span
from casekit.evidence.evidence import Evidence
from casekit.evidence.floors import JudgeFloors
from casekit.evidence.sentences import left_out_lines, rate_lines
from casekit.judges.bundled import Bundled
from casekit.report.contents import Report

_STATUS = {"certified": "passed", "inconclusive": "neither passed nor failed", "failed": "failed, and did not vote"}


def methods(report: Report, evidence: Evidence, judges: Sequence[Bundled]) -> str:
    sentences = [
        *_corpus(report),
        *_judges(report, evidence, judges),
        *_floors(report.floors.judges),
        *_people(report),
        *_calibration(report),
        *_estimate(report, evidence),
    ]
    again = "`casekit audit`, `floors`, `graph` and `score` in this folder give the same figures, with no key."
    return "\n\n".join(["# Methods", " ".join(sentences), again, "## The prompt", *_prompts(judges, report)]) + "\n"


def _corpus(report: Report) -> list[str]:
    audit = report.audit
    coders = report.audit.coder_agreement
    size = f"{audit.rows:,} {'codings' if coders else 'texts'}"
    if audit.labels > audit.rows:
        size += f" with {audit.labels:,} labels"
    lines = [f"We audited {size}, in {len(report.rubric.classes):,} classes, with casekit {version('casekit')}."]
    lines += map(_text, left_out_lines(audit.dropped))
    if audit.relabelled:
        lines.append(f"{audit.relabelled:,} labels had been corrected, and the rate is that of the corrected file.")
    if coders and coders.alpha is not None:
        lines.append(f"{coders.texts:,} texts had several coders, whose Krippendorff's alpha was {coders.alpha:.2f}.")
    return lines


def _judges(report: Report, evidence: Evidence, judges: Sequence[Bundled]) -> list[str]:
    panel = evidence.panel
    has_answered = {judge.name for judge in report.floors.judges if judge.answered}
    judges = [judge for judge in judges if judge.name in has_answered]
    proxies, voters = (
        "; ".join(f"{_text(judge.name)} ({_text(judge.description)})" for judge in judges if judge.role == role)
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
    lines.append(f"They judged {report.audit.judged:,} rows, and a label was unsupported if most of them rejected it.")
    if panel.design and panel.voters:
        lines.append(f"Among those rows was a probability sample of {panel.survey.random_answers:,} texts.")
    if len(panel.design.active.texts):
        lines.append("Others were picked for looking wrong, and counted only for themselves.")
    return lines


def _floors(judges: Sequence[JudgeFloors]) -> list[str]:
    results = [
        f"{_text(judge.name)} {_STATUS[judge.status]} (recorded {number(judge.recorded_acceptance, 2)}, shuffled "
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
    if not (human := report.audit.human):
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


def _calibration(report: Report) -> list[str]:
    if report.audit.screen_only:
        return []
    panel = report.calibration.panel if report.calibration and not report.calibration.needed else None
    if not panel or panel.sensitivity.rate is None:
        return ["The panel was not calibrated against people, for want of enough answers."]
    return [
        f"Against the reviewers, the panel had a sensitivity of {percent(panel.sensitivity.rate)}, a specificity of "
        f"{percent(panel.specificity.rate)} and a bias of {points(panel.bias)}."
    ]


def _estimate(report: Report, evidence: Evidence) -> list[str]:
    audit = report.audit
    if not evidence.headline:
        return ["No rate was measured."]
    lines = ["The rate is the share among the judged labels, with Wilson's interval for rows like these."]
    if evidence.headline.sampled:
        lines = [
            "The rate was estimated by prediction-powered inference, a model-assisted regression estimator, with an "
            "interval that inverts a score test."
        ]
    lines.append("Undecided labels count as wrong in the upper bound only.")
    if audit.weighted_by:
        lines.append(f"Rows were weighted by {_text(audit.weighted_by)}, and any clusters of a survey were ignored.")
    lines.append(rate_lines(audit)[0])
    if audit.rate_by == "people" and audit.human and audit.human.overturned and not audit.human.gold:
        lines.append(
            f"By the blind answers alone it was {percent(audit.human.blind.rate)} ({span(audit.human.blind)})."
        )
    return lines if audit.measured else [*lines, "That is not a measured rate for the whole file."]


def _prompts(judges: Sequence[Bundled], report: Report) -> list[str]:
    told: dict[str, list[str]] = {}
    for judge in (judge for judge in judges if judge.was_told):
        told.setdefault(str(judge.was_told), []).append(_text(judge.name))
    left_out = "" if report.texts else " Any domain, descriptions and examples are left out here."
    parts = []
    for prompt, names in told.items():
        fence = "`" * max(3, *(len(run) + 1 for run in re.findall("`*", prompt)))
        parts.append(f'For {", ".join(names)}, each text followed this, as `{{"text": ...}}`.{left_out}')
        parts.append(f"{fence}text\n{prompt}\n{fence}")
    return parts or ["casekit prompted no model for these figures."]


def _text(text: str) -> str:
    """So that Markdown shows it as it is. An underscore inside a word is no markup."""
    return re.sub(r"[\\`*\[\]<>$&~]|(?<![^\W_])_|_(?![^\W_])", r"\\\g<0>", plain(text))
