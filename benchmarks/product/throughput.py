"""Hosted calls a second, against a bare litellm loop: python -m benchmarks.product.throughput

The server is the tests' mock vendor on loopback, with 200 ms of latency; 32 calls are in flight.
"""

import asyncio
import shutil
import subprocess
import sys
import time
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import yaml

from benchmarks.common import CASEKIT
from casekit.corpus.rubric import Rubric
from casekit.judges.hosted.client import Client
from casekit.judges.hosted.judge import Hosted
from casekit.judges.hosted.prompt import Question
from casekit.judges.hosted.vendor import litellm
from tests.support import planted
from tests.support.vendor import Vendor, honest

CALLS = 2000
IN_FLIGHT = 32


async def bare_loop(url: str) -> None:
    question = Question(Hosted(name="a", model="openai/gpt-4o-mini"), Rubric(classes=planted.CLASSES))
    client = Client(question)
    texts = iter(planted.corpus(CALLS)["text"])
    options = client.parameters(client.form())

    async def work() -> None:
        for text in texts:
            await litellm().acompletion(
                "openai/gpt-4o-mini", client.messages(text), api_base=url, api_key="x", **options
            )

    await asyncio.gather(*(work() for _ in range(IN_FLIGHT)))


if __name__ == "__main__" and len(sys.argv) > 1:
    asyncio.run(bare_loop(sys.argv[1]))
elif __name__ == "__main__":
    with Vendor() as vendor, TemporaryDirectory() as scratch:
        vendor.answer = lambda text: time.sleep(0.2) or honest(text)
        planted.corpus(CALLS).to_csv(Path(scratch) / "rows.csv")
        settings = {"data": "rows.csv", "classes": planted.CLASSES, "judges": [vendor.judge(concurrency=IN_FLIGHT)]}
        (Path(scratch) / "corpus.yaml").write_text(yaml.dump(settings))
        bare = [sys.executable, "-m", "benchmarks.product.throughput", vendor.url + "/v1"]
        commands = {"bare litellm": bare, "casekit": [*CASEKIT, "judge", scratch, "--yes"]}
        rates: dict[str, list[float]] = {name: [] for name in commands}
        for name, command in 5 * list(commands.items()):
            vendor.requests.clear()
            shutil.rmtree(Path(scratch) / ".casekit", ignore_errors=True)
            subprocess.run(command, check=True, capture_output=True)
            rates[name].append(len(vendor.requests) / (vendor.requests[-1].at - vendor.requests[0].at + 0.2))
        for name, own in rates.items():
            print(f"{name}: {median(own):.1f} calls a second (from {min(own):.1f} to {max(own):.1f})")
