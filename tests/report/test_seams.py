"""A feature can be deleted, with its commands and its section of the report, and nothing else breaks."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.conftest import ROOT
from tests.support import planted

# Each feature's commands, and something that only its section writes.
FEATURES = {
    "audit": (["audit"], "<h2>Rates</h2>"),
    "calibration": (["calibrate"], "The panel was not calibrated"),
    "taxonomy": (["graph", "taxonomy"], "<h2>Boundaries</h2>"),
    "training": (["export_targets", "score", "transfer"], "<h2>Leaderboard</h2>"),
}
RUN = """
import sys
from click.testing import CliRunner
from casekit.cli import main

for command in sys.argv[1:]:
    result = CliRunner().invoke(main, command, catch_exceptions=False)
    # `calibrate` is incomplete until people have answered.
    assert result.exit_code == (command == "calibrate"), result.output
"""


@pytest.mark.parametrize("feature", FEATURES)
def test_the_rest_works_without_a_feature(feature, write):
    frame = planted.corpus(200, yard=0.2, trees_in="C", flips=0.1)
    write(frame.assign(model=frame["label"].shift(fill_value="Waste")), **planted.GROUPED, predictions=["model"])
    gone = FEATURES[feature][0]
    package = Path(shutil.copytree(ROOT / "casekit", "copy/casekit"))
    shutil.rmtree(package / feature)
    (package / f"report/sections/{feature}.py").unlink()
    listing = package / "cli/__init__.py"
    for command in gone:
        (package / f"cli/{command}.py").unlink()
        listing.write_text(re.sub(rf" {command}(?=\s)", "", listing.read_text("utf-8")), "utf-8")

    others = [name for name in ("floors", "audit", "calibrate", "graph", "taxonomy", "score") if name not in gone]
    environment = os.environ | {"PYTHONPATH": str(package.parent.resolve())}
    subprocess.run([sys.executable, "-c", RUN, *others, "report --bundle paper"], env=environment, check=True)

    written = "".join(Path("paper", name).read_text("utf-8") for name in ("report.html", "methods.md"))
    assert "not supported by their text" in written
    assert [name for name, (_, sign) in FEATURES.items() if sign not in written] == [feature]
