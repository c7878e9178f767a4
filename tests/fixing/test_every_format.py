"""One property for every format: the corrected file is the one that its program would have saved with those labels."""

import gzip
import io
import random
import shutil
import subprocess
import zipfile
from pathlib import Path

import openpyxl
import pandas as pd
import pyarrow.parquet as pq
import pytest

import casekit
from tests.support import planted
from tests.support.awkward import NOTES, WRITERS
from tests.support.sheets import answer


def content(data, suffix):
    """Bytes for a text format. For the others, all that they hold."""
    if suffix == ".parquet":
        table = pq.read_table(io.BytesIO(data))
        return table.schema, table.schema.metadata, table.to_pylist(), repr(table.to_pandas().dtypes.tolist())
    if suffix == ".xlsx":
        archive, book = zipfile.ZipFile(io.BytesIO(data)), openpyxl.load_workbook(io.BytesIO(data), rich_text=True)
        parts = [name for name in archive.namelist() if "chart" in name or "drawing" in name]
        cells = [repr([*sheet.values]) for sheet in book]
        return archive.namelist(), [*map(archive.read, parts)], cells, book["cases"].data_validations.count
    return gzip.decompress(data) if suffix.endswith(".gz") else data


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("writer", WRITERS, ids=lambda writer: writer.__name__)
def test_only_the_corrected_labels_differ_and_every_answer_still_counts(write, writer, seed):
    (suffix, column), rng = WRITERS[writer], random.Random(seed)
    frame = planted.corpus(60, seed, flips=0.3)
    frame["text"] = [f"{text} {rng.choice(NOTES)}." for text in frame["text"]]

    def saved(labels):
        return writer(frame[["id", "text"]].assign(label=labels).to_dict("records"), random.Random(seed))

    def study(name):
        write(data=name + suffix, columns={"id": "id", "label": column}, classes=planted.CLASSES)
        return casekit.load()

    Path(f"in{suffix}").write_bytes(original := saved(frame["label"]))
    study("in").fix(f"same{suffix}", columns=False)
    assert Path(f"same{suffix}").read_bytes() == original

    answer(study("in"), frame, rows=60)
    study("in").fix(f"bare{suffix}", columns=False)
    assert content(Path(f"bare{suffix}").read_bytes(), suffix) == content(saved(frame["truth"]), suffix)

    assert study("in").fix(f"out{suffix}").changed == frame["flipped"].sum()
    bare, out = casekit.read_table(f"bare{suffix}"), casekit.read_table(f"out{suffix}")
    assert out[bare.columns].equals(bare)
    if "casekit_source" in out:
        assert out["casekit_source"].tolist() == ["human" * flipped for flipped in frame["flipped"]]
    human = study("out").headline().human
    assert (human.reviewed, human.rejected, human.set_aside) == (60, 0, {})


def libreoffice(path, kind):
    profile = f"-env:UserInstallation={Path('profile').absolute().as_uri()}"
    subprocess.run(["soffice", profile, "--headless", "--convert-to", kind, "--outdir", "saved", path], check=True)
    return Path("saved", path).with_suffix(f".{kind}")


@pytest.mark.skipif(not shutil.which("soffice"), reason="needs LibreOffice on the PATH")
def test_a_workbook_with_looked_up_and_merged_labels_opens_in_libreoffice(cli, write):
    frame = planted.corpus(60, flips=0.2).sort_values("label", ignore_index=True)
    book = openpyxl.Workbook()
    book.active.append(["text", "code", "label", "truth", "length"])
    codes = book.create_sheet("codes")
    for number, name in enumerate(planted.CLASSES):
        codes.append([500 + number, name])
    for i, row in enumerate(frame.itertuples(), 2):
        code = 500 + planted.CLASSES.index(row.label)
        book.active.append([row.text, code, f"=VLOOKUP(B{i},codes!A:B,2,0)", row.truth, f"=LEN(A{i})"])
    book.active.merge_cells(f"B2:B{(noise := (frame['label'] == 'Noise').sum()) + 1}")
    book.active.merge_cells(f"C2:C{noise + 1}")
    assert frame["flipped"][:noise].any()
    book.save("in.xlsx")
    write(data=str(libreoffice("in.xlsx", "xlsx")), columns={"follows": "code"}, **planted.PLAIN)

    cli("fix", "-o", "out.xlsx", "--accept", "panel")

    for table in (pd.read_csv(libreoffice("out.xlsx", "csv")), pd.read_excel("out.xlsx")):
        assert table["label"].tolist() == frame["truth"].tolist()
        assert table["code"].tolist() == [500 + planted.CLASSES.index(name) for name in frame["truth"]]
        assert table["length"].tolist() == frame["text"].str.len().tolist()
    assert openpyxl.load_workbook("out.xlsx").active["E2"].value == "=LEN(A2)"
