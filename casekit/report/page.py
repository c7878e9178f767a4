"""The report: one HTML file that needs no network."""

from base64 import b64encode
from collections.abc import Sequence
from dataclasses import replace
from datetime import date
from hashlib import sha256
from importlib.metadata import version
from importlib.resources import files
from pathlib import Path, PurePath

from casekit.corpus.corpus import Corpus, Status
from casekit.corpus.periods import dates
from casekit.display import Table
from casekit.evidence.sentences import beside_mistakes_lines, invalid_code_lines, left_out_lines, rate_lines, unchecked
from casekit.files import whole_file
from casekit.report.contents import Report, masked
from casekit.report.figures import environment, rates_figure
from casekit.report.rows import FILTERS
from casekit.report.section import Request

MAX_BYTES = 4_500_000  # the page is promised to stay under 5 MB
_SCRIPT = files("casekit.report").joinpath("report.js").read_text("utf-8")


def write_report(report: Report, path: Path, inputs: Sequence[Path]) -> None:
    share = 1.0
    while len(page := _render(report, share).encode()) > MAX_BYTES and share > 0.001:
        share /= 2
    with whole_file(path, inputs) as scratch:
        scratch.write_bytes(page)


def _render(report: Report, share: float) -> str:
    """The page, with long tables cut to `share` of their usual length."""
    rates = report.rates
    corpus = report.request.evidence.corpus
    left_out = left_out_lines(rates.dropped) + invalid_code_lines(rates.invalid_codes)
    descriptions = masked([item.description if report.request.texts else "" for item in corpus.rubric.classes])
    classes = [[title, description] for title, description in zip(corpus.rubric.titles, descriptions, strict=True)]
    max_rows = max(3, int(400 * share))
    rows = report.rows.shortened(share)
    held = rows.table.index[rows.table.index < len(corpus.labels)]
    template = environment().get_template("report.html.jinja")
    return template.render(
        report=report,
        title=_title(corpus),
        scope=_scope(corpus),
        provenance=_provenance(report.request),
        opening=[line for line in rate_lines(rates) if line not in left_out] or ["There is no rate yet."],
        beside_mistakes=beside_mistakes_lines(rates),
        unchecked=unchecked(rates),
        actions=[replace(action, parts=action.parts[: max_rows // 4]) for action in report.actions],
        terms={term: meaning for section in report.sections for term, meaning in section.terms.items()},
        rates_figure=rates_figure,
        max_rows=max_rows,
        rows=rows,
        held=len(held),
        flagged_left_out=len(report.request.flagged.index.difference(held)),
        filters=FILTERS,
        rubric=Table("The class list", ["class", "description"], classes, names=2),
        share=share,
        script=_SCRIPT,
        script_hash=b64encode(sha256(_SCRIPT.encode()).digest()).decode(),
    )


def _title(corpus: Corpus) -> str:
    files = [PurePath(name).name for name in corpus.config.data_names]
    others = f" and {len(files) - 1:,} more" if len(files) > 1 else ""
    return f"The labels of {files[0] if files else 'a DataFrame'}{others}"


def _scope(corpus: Corpus) -> str:
    days = dates(corpus).dropna()
    size = f"{len(corpus):,} rows in {len(corpus.rubric.classes):,} classes"
    if catch_alls := int((corpus.status == Status.CATCH_ALL).sum()):
        size += f", and {catch_alls:,} under a catch-all"
    if invalid := int((corpus.status == Status.INVALID_CODE).sum()):
        size += f", and {invalid:,} with an invalid code"
    if unlabelled := int((corpus.status == Status.NO_LABEL).sum()):
        size += f", and {unlabelled:,} with no label"
    if in_splits := int((corpus.status == Status.SPLIT).sum()):
        size += f", and {in_splits:,} in a split"
    return f"{days.min():%Y-%m-%d} to {days.max():%Y-%m-%d} · {size}" if len(days) else size


def _provenance(request: Request) -> dict[str, str]:
    """A judge's description may hold a local path."""
    corpus = request.evidence.corpus
    panel = request.evidence.panel
    described = request.descriptions
    judges = [f"{name} ({described[name]})" if request.texts else name for name in panel.certification.floors]
    rubric = corpus.config.rubric
    libraries = ("casekit", "litellm", "onnxruntime", "scikit-learn", "numpy")
    return {
        "Data hash": corpus.fingerprint,
        "Class list": f"{PurePath(rubric.file).name if rubric else 'inline'}, {len(corpus.rubric.classes)} classes",
        "Judges": "; ".join(judges),
        "Versions": ", ".join(f"{name} {version(name)}" for name in libraries),
        "Seed": str(request.seed) + (f"; the sample's seed {panel.design.seed}" if panel.design else ""),
        "Written": date.today().isoformat(),
    }
