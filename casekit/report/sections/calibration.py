"""The judges against people."""

from dataclasses import replace

from casekit.calibration.result import Calibration, calibration
from casekit.calibration.sentences import calibration_lines, calibration_tables
from casekit.corpus.titles import with_codes
from casekit.display import percent, points
from casekit.report.figures import draw
from casekit.report.section import Request, Section

_ABOUT = (
    "Each judge against people’s answers, weighted for how the rows were drawn. Sensitivity is the share of wrong "
    "labels that it rejects, specificity the share of right ones that it does not, and bias its rate minus the "
    "share of mistakes, in points."
)
_CAPTION = "The nearer the dots are to the diagonal, the better the chances hold. Bars are 95% intervals."
_NOT_CALIBRATED = "The panel was not calibrated against people, for want of enough answers."


def sections(request: Request) -> list[Section]:
    evidence = request.evidence
    has_panel = evidence.panel.certification.has_panel
    if not evidence.calibrated:
        return [Section(methods=[_NOT_CALIBRATED])] if has_panel else []
    with request.workspace.opened() as store:
        shown = with_codes(calibration(evidence, store), evidence.corpus.rubric)
    if not request.texts:
        shown = replace(shown, conventions=[replace(item, examples=[]) for item in shown.conventions])
    bins = shown.reliability
    section = Section(
        "Calibration",
        _ABOUT,
        for_analyst=True,
        tables=calibration_tables(shown),
        figures=[draw("The reliability plot", _CAPTION, "reliability", bins=bins)] if bins else [],
        details=calibration_lines(shown),
        methods=[_accuracy(shown)] if has_panel else [],
    )
    return [section]


def _accuracy(result: Calibration) -> str:
    panel = result.panel
    if result.needed or not panel or panel.sensitivity.rate is None:
        return _NOT_CALIBRATED
    return (
        f"Against the reviewers, the panel had a sensitivity of {percent(panel.sensitivity.rate)}, a specificity of "
        f"{percent(panel.specificity.rate)} and a bias of {points(panel.bias)}."
    )
