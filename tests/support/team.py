"""`casekit review --team` in a process of its own, and a colleague who has a link to it."""

import re
import subprocess
import sys
from contextlib import contextmanager

import httpx


@contextmanager
def served(folder, *options):
    """Gives the process, and each link that it printed by name. The owner's is under "owner". It ends with a kill."""
    command = [sys.executable, "-m", "casekit", "review", "--no-open", *options]
    with subprocess.Popen(command, cwd=folder, stdout=subprocess.PIPE, encoding="utf-8") as process:
        try:
            links = {}
            while "owner" not in links:
                line = process.stdout.readline()
                assert line, "The server did not start."
                if found := re.match(r"(?:Review at|(.+):) (http\S+)", line):
                    links[found[1] or "owner"] = found[2]
            yield process, links
        finally:
            process.kill()


class Colleague:
    def __init__(self, link, verify=False):
        """`verify` is for https: the SSL context that knows the proxy's certificate."""
        base, _, self.token = link.partition("#token=")
        assert verify or base.startswith("http://")
        headers = {"Authorization": f"Bearer {self.token}", "Origin": "/".join(base.split("/")[:3])}
        self.http = httpx.Client(base_url=base, headers=headers, trust_env=False, verify=verify, timeout=60)

    def get(self, path, **options):
        return self.http.get(f"api/{path}", **options)

    def post(self, path, **body):
        return self.http.post(f"api/{path}", json={"tab": "1", "reviewer": "somebody else"} | body)

    def next(self, queue="fix"):
        return self.post("next", queue=queue).raise_for_status().json()["item"]

    def answer(self, item, queue="fix"):
        """With the first choice. Returns the next item."""
        response = self.post("answer", queue=queue, ticket=item["ticket"], classes=item["choices"][:1])
        return response.raise_for_status().json()["item"]
