"""Time from an answer to the next row, on 100,000 rows: python -m benchmarks.product.page DATA

The panel has judged a sample, so every answer re-ranks all the other rows in the background.
"""

import threading
import time
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

import httpx
import numpy as np

import casekit
from benchmarks.common import data_folder
from benchmarks.product.scale import news_texts, write_corpus
from casekit.review.server import review_server
from casekit.review.session import ReviewSession

if __name__ == "__main__":
    texts = news_texts(data_folder())
    with TemporaryDirectory() as scratch:
        write_corpus(Path(scratch), texts, 100_000, 14)
        study = casekit.load(scratch)
        study.judge(sample=500)
        start = time.perf_counter()
        with closing(ReviewSession(study._workspace)) as session:
            server, address = review_server(session, 0, None)
            print(f"Ready after {time.perf_counter() - start:.0f} s")
            threading.Thread(target=server.serve_forever, daemon=True).start()
            base, _, token = address.partition("/?token=")
            client = httpx.Client(base_url=base, headers={"X-Token": token}, trust_env=False)
            for queue in ("measure", "fix"):
                who = {"tab": "1", "reviewer": "benchmark"}
                state = client.post("/api/next", json=who | {"queue": queue}).json()
                times = []
                for _ in range(100):
                    client.post("/api/history", json=who | {"search": ""})
                    time.sleep(0.2)
                    item = state["item"]
                    given = who | {
                        "queue": queue,
                        "ticket": item["ticket"],
                        "classes": item["choices"][:1],
                        "left_out": [],
                    }
                    start = time.perf_counter()
                    state = client.post("/api/answer", json=given).json()
                    times.append(1000 * (time.perf_counter() - start))
                print(
                    "{}: median {:.0f} ms, 95th percentile {:.0f}, slowest {:.0f}".format(
                        queue, *np.percentile(times, [50, 95, 100])
                    )
                )
            server.shutdown()
