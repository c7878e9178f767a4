"""How soon commands answer, beside what pandas alone takes: python -m benchmarks.product.startup DATA"""

import compileall
import sys
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import casekit
from benchmarks.common import CASEKIT, data_folder, timed
from benchmarks.product.scale import write_corpus


def side_by_side(commands: dict[str, list[str]], baseline: str, folder: Path, turns: int) -> None:
    """They take turns, so that other work on the machine slows all alike."""
    commands = {"pandas": [sys.executable, "-c", baseline], **commands}
    runs = [{name: timed(command, folder)[0] for name, command in commands.items()} for _ in range(turns)]
    for name in commands:
        seconds = median(run[name] for run in runs)
        times = median(run[name] / run["pandas"] for run in runs)
        print(f"  {name}: {seconds:.2f} s, {times:.1f} times; the first time, {runs[0][name]:.2f} s", flush=True)


if __name__ == "__main__":
    compileall.compile_dir(Path(casekit.__file__).parent, quiet=1)  # as pip does
    with TemporaryDirectory() as scratch:
        print("600 of Gainesville's rows, and the local judge")
        portal = casekit.read_table(data_folder() / "portals/gainesville.csv").query("description != ''")
        portal.sample(600, random_state=0).to_csv(Path(scratch, "rows.csv"), index=False)
        casekit.load(casekit.init(Path(scratch, "rows.csv"), Path(scratch, "corpus.yaml")).path).judge()
        commands = {name: [*CASEKIT, name] for name in ("floors", "audit", "judge")}
        side_by_side(commands, "import pandas", Path(scratch), turns=9)

    with TemporaryDirectory() as scratch:
        print("A million rows, and five recorded judges")
        texts = casekit.read_table(data_folder() / "honolulu/requests.csv", ["text"])["text"].tolist()
        write_corpus(Path(scratch), texts, 1_000_000, 14)
        print("  judge: {:.1f} s, {:.2f} GB".format(*timed([*CASEKIT, "judge"], Path(scratch))))
        side_by_side({"audit": [*CASEKIT, "audit"]}, "import pandas; pandas.read_csv('rows.csv')", Path(scratch), 3)
