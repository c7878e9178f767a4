"""A bundle's tables, as CSV and LaTeX and in methods.md."""

import io
import re
import shutil
import subprocess
from pathlib import Path

import pandas as pd
import pytest

import casekit
from casekit.display import NOTHING, Table, bounded, integer, number, percent, span
from casekit.report.bundle.latex import as_latex, document
from casekit.report.bundle.numbers import as_csv
from casekit.report.bundle.table_methods import kind_of
from casekit.stats.intervals import Rate
from tests.support import planted, sheets

RATE = Rate(0.123456, 0.08, 0.171717)


def check_compiles(folder, name):
    """With no error, and with everything on the page."""
    command = ["pdflatex", "-interaction=nonstopmode", "-halt-on-error", "-draftmode", name]
    run = subprocess.run(command, cwd=folder, capture_output=True, text=True, errors="replace", timeout=120)
    assert run.returncode == 0, run.stdout[-1000:]
    log = Path(folder, name).with_suffix(".log").read_text(errors="replace")
    assert not re.findall(r"Overfull.*\n.*|Missing character.*", log)


def test_csv_has_the_numbers_behind_the_cells():
    rows = [
        ["=Łódź", integer(1200), percent(RATE.rate), span(RATE), bounded(RATE), number(-0.5), "worse"],
        ["007", integer(3), NOTHING, NOTHING, NOTHING, "too few", NOTHING],
    ]
    content = as_csv(Table("T", ["class", "rows", "rate", "95% interval", "=F1", "p", "standing"], rows))
    assert content.decode().splitlines() == [
        '\ufeff"class","rows","rate","rate low","rate high","\'=F1","\'=F1 low","\'=F1 high","p","p note","standing"',
        '"\'=Łódź",1200,0.123456,0.08,0.171717,0.123456,0.08,0.171717,-0.5,,"worse"',
        '"007",3,,,,,,,,"too few",',
    ]
    assert pd.read_csv(io.BytesIO(content))["class"][0] == "'=Łódź"


def test_names_stay_text_in_latex():
    latex = as_latex(Table("T", ["a_b", "%"], [["[x] \\input{y} & $z^~# -- Łódź 水", "1.0%"]]))
    assert r"{[}x{]} \textbackslash{}input\{y\} \& \$z\textasciicircum{}\textasciitilde{}\# -{}- Łódź" in latex
    assert r"a\_b & \% \\" in latex and r"\unicodechar{6C34} & 1.0\% \\" in latex


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex on the PATH")
def test_any_table_compiles_and_fits_the_page():
    polish = "PRZEDSTAWICIELE WŁADZ PUBLICZNYCH, WYŻSI URZĘDNICY i zażółć gęślą jaźń " * 2
    names = [polish, "W" * 90, "Traffic_Signals_Signs" * 3, "水道 Вода 🚰", "word " * 2000, "[x]", "*", ""]
    letters = [*map(chr, [*range(0x250), *range(0x2000, 0x2130)])]
    tables = {
        "long": Table("T", ["class", "rows"], [[names[i % 4], integer(i)] for i in range(300)]),
        "wide": Table("水", ["a", "b", *names], [[name, name, *[bounded(RATE)] * 8] for name in names], names=2),
        "names": Table("T", names[:6], [names[:6]] * 2, names=6),
        "letters": Table("T", ["letters"], [[char * 5] for char in letters]),
        "tight": Table("T", [*"abcdefghijklmnopqrstuvwxyz"], [[char * 9 for char in "abcdefghijklmnopqrstuvwxyz"]]),
    }
    for name, table in tables.items():
        Path(f"{name}.tex").write_text(as_latex(table), encoding="utf-8")
    Path("all.tex").write_text(document(tables))
    check_compiles(".", "all.tex")


def test_the_tables_that_few_bundles_have_are_described_too():
    modules = ["audit/*.py", "calibration/*.py", "evidence/*sentences.py", "taxonomy/graph.py", "training/*.py"]
    source = "".join(path.read_text("utf-8") for own in modules for path in Path(casekit.__path__[0]).glob(own))
    titles = re.findall(r'\bTable\(\s*f?"(.+?)"', source)
    assert "House rules" in titles
    assert [title for title in titles if not kind_of(title)] == []


def test_every_table_of_a_bundle_has_numbers_and_a_method():
    frame = planted.corpus(400, yard=0.2, trees_in="C", flips=0.15)
    frame = frame.assign(
        model=frame["label"].shift(fill_value="Waste").where(frame.index % 4 == 0, frame["label"]),
        other=frame["truth"].str.split("|").str[0],
        date=[f"2026-{1 + row % 4:02}-10" for row in frame.index],
        desk=frame.index % 2,
    )
    columns = {"id": "id", "group": "city", "time": "date"}
    judges = [*planted.JUDGE, {"name": "second", "column": "truth"}]
    study = casekit.from_frame(
        frame, classes=planted.CLASSES, columns=columns, judges=judges, predictions=["model", "other"]
    )
    sheets.answer(study, frame, rows=100)
    audit = study.report(bundle="paper", by=["desk"])

    methods = Path("paper/methods.md").read_text(encoding="utf-8")
    paths = sorted(Path("paper/tables").glob("*.csv"))
    assert len(paths) > 12
    for path in paths:
        assert re.search(rf"^- .*`{path.stem}`.*: \w", methods, re.MULTILINE), path
        words = pd.read_csv(path).select_dtypes(exclude="number").drop(columns=["period", "p_wrong"], errors="ignore")
        assert not [cell for cell in words.stack().dropna() if re.match(r"[-+$]?\d", cell)], path
    assert "`human.by_rule`" in methods
    cited = set(re.findall(r"\(([A-Z]\w+)[^()]*, (\d{4})\)", methods.partition("## References")[0]))
    assert cited and cited == set(re.findall(r"^- (\w+), .*?\((\d{4})\)", methods.partition("## References")[2], re.M))

    table = pd.read_csv("paper/tables/by-group.csv").set_index("group")
    for part in (audit.by_people or audit).by_group:
        bounds = table.loc[part.name].filter(regex=" (low|high)$")[:2]
        assert [*bounds] == pytest.approx([part.unsupported.low, part.unsupported.high])
    if shutil.which("pdflatex"):
        check_compiles("paper/tables", "all-tables.tex")
