"""Time from an answer to the next row, on 100,000 rows: python -m benchmarks.product.page DATA [FOLDER]

One reviewer, and then ten at once, at a `casekit review --team` in a process of its own. The panel has judged a
sample, so every answer re-ranks all the other rows in the background. A FOLDER keeps the judged corpus for another run.
"""

import shutil
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import psutil

import casekit
from benchmarks.common import data_folder
from benchmarks.product.scale import news_texts, write_corpus
from tests.support.team import Colleague, served

TEAM = [f"Model {number}" for number in range(10)]
SECONDS = 15  # of each trial
REQUESTS_A_ROW = 4
SECONDS_A_ROW = 1.0  # on average, which is several times a person's pace


def work(colleague: Colleague, seed: int, queue: str, pause: float) -> list[tuple[str, float]]:
    """Each row's id and wait. As the page does, it also asks for the history, the notes and the figures."""
    rng = np.random.default_rng(seed)
    item = colleague.next(queue)
    waits = []
    end = time.perf_counter() + SECONDS
    while time.perf_counter() < end:
        colleague.post("history", search="").raise_for_status()
        colleague.post("notes", keys=[item["rows"][0].get("key", "")], blind=False)
        time.sleep(rng.uniform(0, pause))
        colleague.get("figures")
        time.sleep(rng.uniform(0, pause))
        start = time.perf_counter()
        following = colleague.answer(item, queue)
        waits.append(("" if item["second_look"] else item["rows"][0]["id"], time.perf_counter() - start))
        item = following
    return waits


def cpu_seconds(server: psutil.Process) -> dict[int, float]:
    return {thread.id: thread.user_time + thread.system_time for thread in server.threads()}


def trial(server: psutil.Process, colleagues: list[Colleague], queue: str, pause: float) -> None:
    before = cpu_seconds(server)
    with ThreadPoolExecutor(len(colleagues)) as pool:
        done = pool.map(partial(work, queue=queue, pause=pause), colleagues, range(len(colleagues)))
        ids, waits = zip(*(wait for waits in done for wait in waits), strict=True)
    *others, busiest = sorted(seconds - before.get(thread, 0) for thread, seconds in cpu_seconds(server).items())
    median, high, slowest = 1000 * np.percentile(waits, [50, 95, 100])
    rows = [row for row in ids if row]
    print(
        f"{len(colleagues)} in {queue}: median {median:.0f} ms, 95th percentile {high:.0f}, slowest {slowest:.0f}; "
        f"{len(waits)} answers, {len(rows) - len(set(rows))} on a row that another had; "
        f"CPU {1000 * sum(others) / (REQUESTS_A_ROW * len(waits)):.1f} ms a request, "
        f"and {busiest:.0f} s in the busiest thread, which re-ranks; load {psutil.getloadavg()[0]:.1f}",
        flush=True,
    )


if __name__ == "__main__":
    with TemporaryDirectory() as scratch:
        judged = Path(sys.argv[2]) if len(sys.argv) > 2 else Path(scratch, "judged")
        if not judged.exists():
            judged.mkdir(parents=True)
            write_corpus(judged, news_texts(data_folder()), 100_000, 14)
        casekit.load(judged).judge(sample=500)
        start = time.perf_counter()
        with served(shutil.copytree(judged, Path(scratch, "served")), "--team", ",".join(TEAM)) as (process, links):
            print(f"Ready after {time.perf_counter() - start:.0f} s", flush=True)
            team = [Colleague(links[name]) for name in TEAM]
            for colleagues, pause in [(team[:1], SECONDS_A_ROW / 5), (team, SECONDS_A_ROW)]:
                for queue in ("measure", "fix"):
                    trial(psutil.Process(process.pid), colleagues, queue, pause)
