"""Short ways to a study or a corpus."""

from pathlib import Path

import pandas as pd

import casekit
from tests.conftest import ROOT
from tests.support import planted

EXAMPLE = pd.read_csv(ROOT / "examples/requests.csv").query("label != 'Other'")
DATA = "data: rows.csv\n"
BASE = DATA + "classes: [A, B]\n"


def grouped_study(frame, **settings):
    """A planted corpus with its cities and native categories, judged by its column `truth`."""
    return casekit.from_frame(frame, **planted.GROUPED | settings)


def example_study(frame=EXAMPLE, folder=".", **settings):
    return casekit.from_frame(frame, folder, rubric="mc311", **settings)


def recorded_study(labels, classes, **judges):
    """Each judge is a list of sets of class numbers, with None for a failed call."""
    cells = {name: [None if s is None else [f"c{k}" for k in s] for s in sets] for name, sets in judges.items()}
    frame = pd.DataFrame({"text": [f"t{i}" for i in range(len(labels))], "label": [f"c{k}" for k in labels], **cells})
    specs = [{"name": name, "column": name} for name in judges]
    return casekit.from_frame(frame, classes=[f"c{k}" for k in range(classes)], judges=specs)


def load_files(settings, rows="text,label\none,A\ntwo,B\n"):
    """The corpus that these contents of corpus.yaml and rows.csv give."""
    Path("rows.csv").write_text(rows)
    Path("corpus.yaml").write_text(settings)
    return casekit.load().corpus
