"""Every command's time, as a process and from Python: python -m benchmarks.product.scale DATA [ROWSxCLASSES ...]

The texts are news items, each with a word that tells its class. Labels, five recorded judges and two models'
predictions are simulated. Commands run in the order of STEPS, so each finds what the earlier ones have cached.
"""

import compileall
import shutil
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
import yaml

import casekit
from benchmarks.common import CASEKIT, RECORDED, VENDORS, data_folder, timed

SIZES = ["2000x14", "1000000x14", "6000x3000", "100000x3000"]
HOSTED = ["openai/gpt-6-luna", "anthropic/claude-haiku-5-5", "gemini/gemini-3.5-flash-lite"]
STEPS = {
    "init rows.csv -o new.yaml": lambda _: casekit.init("rows.csv", "new.yaml"),
    "judge hosted.yaml --dry-run --sample 1000": lambda _: casekit.load("hosted.yaml").plan(sample=1000),
    "judge": lambda study: study.judge(),
    "floors": lambda study: study.floors(),
    "audit": lambda study: study.audit(),
    "audit --rows rows.parquet": lambda study: study.audit(rows="rows.parquet"),
    "taxonomy": lambda study: study.taxonomy(),
    "graph": lambda study: study.graph(),
    "score": lambda study: study.score(),
    "report": lambda study: study.report("report.html"),
    "export-targets -o targets.parquet": lambda study: study.export_targets("targets.parquet"),
    "review --out sheet.csv": lambda study: study.review_out("sheet.csv"),
    "review --in gold.csv --random": lambda study: study.review_in("gold.csv", random=True),
    "calibrate": lambda study: study.calibrate(),
    "fix --accept panel -o fixed.csv": lambda study: study.fix("fixed.csv", accept="panel"),
    "suggest --new new.csv -o routed.csv": lambda study: study.suggest(Path("new.csv"), "routed.csv"),
    "map --to mc311 -o mapped": lambda study: study.map("mc311", "mapped"),
    "transfer --protocol in-group --targets raw --cap 500": lambda study: study.transfer(
        protocols=["in-group"], targets=["raw"], cap=500
    ),
}
_CATCH_ALL_SHARE = 0.03
_NEW_TEXTS = 1000


def news_texts(data: Path) -> list[str]:
    return casekit.read_table(data / "news/crowd.csv", ["text"])["text"].tolist()


def write_corpus(folder: Path, texts: list[str], rows: int, classes: int) -> None:
    rng = np.random.default_rng(0)
    names = np.array([f"Service class {k}" for k in range(classes)], dtype=object)
    words = np.array(["".join(rng.choice(list("abcdefghijklmnopqrstuvwxyz"), 8)) for _ in names], dtype=object)
    truth = rng.integers(classes, size=rows)

    def noisy(share: float) -> np.ndarray:
        return names[np.where(rng.random(rows) < share, rng.integers(classes, size=rows), truth)]

    table = pd.DataFrame({"id": np.arange(rows), "city": np.arange(rows) % 7})
    table["date"] = pd.Timestamp("2025-01-01") + pd.to_timedelta(rng.integers(730, size=rows), "D")
    table["text"] = words[truth] + " " + np.resize(np.array(texts, dtype=object), rows) + " #" + table["id"].astype(str)
    table["label"] = np.where(rng.random(rows) < _CATCH_ALL_SHARE, "Other", noisy(0.15))
    second = "|" + names[(truth + rng.integers(1, 4, rows)) % classes]
    for vendor in VENDORS:
        table[vendor] = noisy(0.05) + np.where(rng.random(rows) < 0.4, second, "")
    table.assign(first=noisy(0.2), second=noisy(0.3)).to_csv(folder / "rows.csv", index=False)
    table.assign(gold=names[truth]).sample(100, random_state=0)[["id", "gold"]].to_csv(folder / "gold.csv", index=False)
    table[["text"]].head(_NEW_TEXTS).to_csv(folder / "new.csv", index=False)

    columns = {"id": "id", "group": "city", "time": "date"}
    settings = {"data": "rows.csv", "columns": columns, "exclude": "Other", "classes": names.tolist()}
    (folder / "corpus.yaml").write_text(yaml.dump(settings | {"judges": RECORDED, "predictions": ["first", "second"]}))
    (folder / "hosted.yaml").write_text(yaml.dump(settings | {"judges": HOSTED}))


def from_python() -> None:
    """One study, in the current folder."""
    study = casekit.load()
    seconds = []
    for step in STEPS.values():
        start = time.perf_counter()
        step(study)
        seconds.append(time.perf_counter() - start)
    Path("seconds.txt").write_text(" ".join(map(str, seconds)))


def measure(texts: list[str], rows: int, classes: int) -> None:
    with TemporaryDirectory() as scratch:
        processes = Path(scratch, "processes")
        processes.mkdir()
        write_corpus(processes, texts, rows, classes)
        python = shutil.copytree(processes, Path(scratch, "python"))
        with_pandas, _ = timed([sys.executable, "-c", "import pandas; pandas.read_csv('rows.csv')"], processes)
        print(f"{rows:,} rows, {classes:,} classes. A process that reads them with pandas: {with_pandas:.1f} s")
        timed([sys.executable, "-c", "from benchmarks.product.scale import from_python; from_python()"], python)
        for step, in_python in zip(STEPS, (python / "seconds.txt").read_text().split(), strict=True):
            seconds, memory = timed(CASEKIT + step.split(), processes)
            print(f"  {step}: {seconds:.1f} s, {memory:.2f} GB; from Python {float(in_python):.1f} s", flush=True)


if __name__ == "__main__":
    compileall.compile_dir(Path(casekit.__file__).parent, quiet=1)  # as pip does
    for size in sys.argv[2:] or SIZES:
        measure(news_texts(data_folder()), *map(int, size.split("x")))
