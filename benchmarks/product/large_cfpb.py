"""Memory for reading a 2 GB CFPB file: python -m benchmarks.product.large_cfpb DATA

The file is the 2015-2020 sample over and over, with new complaint ids.
"""

import csv
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.common import CASEKIT, data_folder, timed

if __name__ == "__main__":
    with (data_folder() / "cfpb/complaints-2015-2020.csv").open(newline="", encoding="utf-8-sig") as file:
        header, *rows = csv.reader(file)
    with TemporaryDirectory() as scratch:
        path = Path(scratch) / "complaints.csv"
        ids = count()
        with path.open("w", newline="", encoding="utf-8") as file:
            writer = csv.writer(file)
            writer.writerow(header)
            while file.tell() < 2e9:
                writer.writerows([*row[:-1], next(ids)] for row in rows)
        path.with_name("corpus.yaml").write_text("adapter: cfpb\noptions: {path: complaints.csv}\n")
        print("{:,} rows: {:.0f} s, {:.2f} GB".format(next(ids), *timed([*CASEKIT, "judge", "--dry-run"], path.parent)))
