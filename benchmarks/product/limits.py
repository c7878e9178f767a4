"""Time and memory to refuse input that is past each limit: python -m benchmarks.product.limits"""

import gzip
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.common import CASEKIT, timed

SETTINGS = "data: rows.csv.gz\nclasses: [A, B]\n"
ALIASES = "a0: &a0 [x]\n" + "".join(f"a{i + 1}: &a{i + 1} [{f'*a{i}, ' * 9}]\n" for i in range(12))
# The settings, a piece of the table, and how often that piece is repeated.
CASES = {
    "30 million rows": (SETTINGS, b"some text,A\n" * 1_000_000, 30),
    "a 1 GB text": (SETTINGS, b"x" * 10_000_000, 100),
    "50,000 classes": (f"data: rows.csv.gz\nclasses: {list(range(50_000))}", b"", 0),
    "a 100 MB corpus.yaml": ("#" * 100_000_000, b"", 0),
    "aliases that expand to terabytes": (ALIASES, b"", 0),
}

if __name__ == "__main__":
    for name, (settings, piece, times) in CASES.items():
        with TemporaryDirectory() as scratch:
            Path(scratch, "corpus.yaml").write_text(settings)
            Path(scratch, "rows.csv.gz").write_bytes(gzip.compress(b"text,label\n") + gzip.compress(piece) * times)
            print("{}: {:.1f} s, {:.2f} GB".format(name, *timed([*CASEKIT, "audit"], Path(scratch), (2,))), flush=True)
