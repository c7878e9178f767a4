"""What the benchmarks, and the tests that check their figures, share."""

import json
import os
import subprocess
import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import yaml

import casekit

VENDORS = ["openai", "gemini", "deepseek", "mistral", "cohere"]
RECORDED = [{"name": name, "column": name} for name in VENDORS]
CASEKIT = [sys.executable, "-m", "casekit"]
# A child's peak memory starts at its parent's, so commands are measured from a process that holds nothing.
_LAUNCHER = """
import resource, subprocess, sys, time
start = time.perf_counter()
status = subprocess.call(sys.argv[1:], stdout=subprocess.DEVNULL)
print([status, time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss])
"""


def data_folder() -> Path:
    """The first argument: a folder laid out as docs/benchmarks.md says."""
    if len(sys.argv) < 2:
        sys.exit("Give the data folder; docs/benchmarks.md says what it holds.")
    return Path(sys.argv[1]).resolve()


def honolulu(data: Path, folder: Path, judges: list[Any], **settings: Any) -> casekit.Study:
    frame = casekit.read_table(data / "honolulu/requests.csv")
    return casekit.from_frame(frame, folder, rubric="mc311", columns={"id": "id"}, judges=judges, **settings)


def nlupp(data: Path) -> tuple[pd.DataFrame, dict[str, str]]:
    """Texts with their human label sets under `human`, one of those as `label`; and the class descriptions."""
    rows = [json.loads(line) for line in (data / "nlupp/banking.jsonl").read_text().splitlines()]
    frame = pd.DataFrame([{"text": row["text"], "human": row["intents"]} for row in rows if row.get("intents")])
    rng = np.random.default_rng(0)
    frame["label"] = [str(rng.choice(labels)) for labels in frame["human"]]
    intents = json.loads((data / "nlupp/ontology.json").read_text())["intents"]
    return frame, {name: intents[name]["description"] for name in sorted(set().union(*frame["human"]))}


def plant(frame: pd.DataFrame, share: float, seed: int = 0) -> tuple[pd.DataFrame, np.ndarray]:
    """Replace a share of the labels with a random wrong class; also return which."""
    rng = np.random.default_rng(seed)
    classes = sorted(set(frame["label"]))
    planted = rng.random(len(frame)) < share
    right = frame["human"] if "human" in frame else [[label] for label in frame["label"]]
    wrong = [str(rng.choice([name for name in classes if name not in own])) for own in right]
    return frame.assign(label=np.where(planted, wrong, frame["label"])), planted


def with_interval(measure: Callable[[np.ndarray], float], rows: int) -> tuple[float, float, float]:
    """`measure(positions)` on all rows, and its 95% bootstrap interval."""
    resamples = np.random.default_rng(0).integers(rows, size=(500, rows))
    low, high = np.quantile([measure(positions) for positions in resamples], [0.025, 0.975])
    return float(measure(np.arange(rows))), float(low), float(high)


def shown(value: tuple[float, float, float]) -> str:
    return "{:.3f} [{:.2f}, {:.2f}]".format(*value)


def timed(command: Sequence[Any], folder: Path, statuses: Sequence[int] = (0, 1)) -> tuple[float, float]:
    """A whole process's wall time in seconds and peak memory in GB."""
    paths = [str(Path(__file__).parents[1]), *filter(None, [os.environ.get("PYTHONPATH")])]
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(paths)}
    launch = [sys.executable, "-c", _LAUNCHER, *map(str, command)]
    status, seconds, peak = json.loads(subprocess.check_output(launch, cwd=folder, env=environment))
    if status not in statuses:
        sys.exit(f"{command} failed")
    return seconds, peak * (1 if sys.platform == "darwin" else 1024) / 1e9


def benchmark_study(script: str, path: Path) -> casekit.Study:
    """The corpus.yaml beside `script`, reading `path`, with its store in the `out` folder there."""
    home = Path(script).parent
    (home / "out" / path.stem).mkdir(parents=True, exist_ok=True)
    settings = yaml.safe_load((home / "corpus.yaml").read_text()) | {"options": {"path": str(path.resolve())}}
    return casekit.Study(settings, home / "out" / path.stem)
