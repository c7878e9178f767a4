"""A marker is planted in every kind of input, and every byte of the output is searched for it."""

import io
import re
import sqlite3
import zipfile
import zlib
from contextlib import closing, suppress
from pathlib import Path

import pandas as pd
import pytest
import vl_convert

import casekit
from casekit.corpus.corpus import Status
from casekit.errors import InputError
from casekit.review import views
from tests.support import planted, sheets, trades
from tests.support.page import opened, settled

PHONE = "808-555-0100"
EMAIL = "kim@example.org"
STRAY = f"zqlabel Kim {PHONE} {EMAIL}"
MARKER = re.compile(r"(?i)zq(?:label|text|id|coder|reviewer|sheet|folder|rubric|previous|column|judge|model|line)")
PRIVATE = re.compile(f"{PHONE}|{EMAIL}")


def readings(content):
    """The bytes as text, and all that is packed inside them."""
    yield content.replace(b"\0", b"").decode("latin-1")  # which also reads UTF-16, and numpy's UTF-32
    if content.startswith(b"PK"):
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            for name in archive.namelist():
                yield from readings(archive.read(name))
    elif content.startswith(b"PAR1"):
        yield pd.read_parquet(io.BytesIO(content)).to_csv()
    elif content.startswith(b"SQLite"):
        with closing(sqlite3.connect(":memory:")) as db:
            db.deserialize(content)
            for [table] in db.execute("SELECT name FROM sqlite_master WHERE type = 'table'").fetchall():
                for cell in (cell for row in db.execute(f"SELECT * FROM {table}") for cell in row):
                    yield from readings(cell if isinstance(cell, bytes) else str(cell).encode())
    elif content.startswith(b"%PDF"):
        yield from pdf_readings(content)


def pdf_readings(content):
    """A page has numbers of glyphs, and each font a table of their characters."""
    streams = []
    for stream in re.findall(rb"stream\n(.*?)\nendstream", content, re.DOTALL):
        with suppress(zlib.error):
            stream = zlib.decompress(stream)
        streams.append(stream.decode("latin-1"))
    yield from streams
    strings = re.findall(r"\(((?:\\.|[^\\)])*)\)|<([0-9A-F]+)>", "".join(s for s in streams if "TJ" in s or "Tj" in s))
    glyphs = b"".join(
        bytes.fromhex(hexed) or plain.encode("latin-1").decode("unicode_escape").encode("latin-1")
        for plain, hexed in strings
    )
    for font in (stream for stream in streams if "beginbfchar" in stream):
        chars = {int(glyph, 16): chr(int(char[:4], 16)) for glyph, char in re.findall(r"<(\w{4})> <(\w+)>", font)}
        yield "".join(chars.get(int.from_bytes(glyphs[i : i + 2]), "") for i in range(0, len(glyphs), 2))


def found(pattern, folder):
    """Each file under the folder, hidden or not, with the matches in it or in its name."""
    return {
        (path.relative_to(folder).as_posix(), match.lower())
        for path in Path(folder).rglob("*")
        if path.is_file()
        for reading in [path.name, *readings(path.read_bytes())]
        for match in pattern.findall(reading)
    }


def test_the_search_sees_inside_every_kind_of_file():
    Path("out").mkdir()
    table = pd.DataFrame({"text": ["a zqtext " * 50]})
    table.to_excel("out/a.xlsx")
    table.to_parquet("out/a.parquet", compression="gzip")
    with closing(sqlite3.connect("out/.a.sqlite")) as db, db:
        db.execute("CREATE TABLE arrays AS SELECT ? AS zipped", [Path("out/a.xlsx").read_bytes()])
    svg = '<svg xmlns="http://www.w3.org/2000/svg" width="99" height="40">{}</svg>'
    Path("out/a.pdf").write_bytes(
        vl_convert.svg_to_pdf(svg.format('<text y="20" font-family="sans-serif">a zqtext</text>'))
    )
    assert {name for name, _ in found(MARKER, "out")} == {"a.xlsx", "a.parquet", ".a.sqlite", "a.pdf"}


def marked_study(write, vendor):
    """Of two coders' work under a codebook, in which people have sorted, and `fix` has corrected, stray labels."""
    Path("zqfolder").mkdir()
    trades.codebook().iloc[:31].assign(description=f"zqrubric {PHONE}").to_csv("zqfolder/book.csv", index=False)
    ads = trades.ads(300, wrong=0).query("truth < '200'").reset_index(drop=True)
    ads = ads.assign(id="zqid" + ads["id"], text=ads["text"] + f" zqtext {EMAIL}\nzqline", kind="ad")
    frame = pd.concat([ads.assign(coder=f"zqcoder {EMAIL}"), ads.assign(coder="zqcoder Bo")], ignore_index=True)
    frame = frame.assign(note="zqcolumn", guess=frame["truth"], casekit_previous_label="", casekit_source="")
    frame.loc[:3, "label"] = [STRAY, STRAY, STRAY.replace("Kim", "Jo"), "zqlabel"]
    frame.loc[4:7, ["label", "kind"]] = f"zqlabel spam {PHONE}", "spam"  # excluded by its category
    frame.loc[8, ["casekit_previous_label", "casekit_source"]] = f"zqprevious {PHONE}", "human"
    frame.loc[9, ["truth", "guess"]] = f"zqjudge {PHONE}", f"zqmodel {PHONE}"
    frame.loc[10:15, "label"] = "111"
    frame.to_csv("zqfolder/rows.csv", index=False)
    write(
        data=str(Path("zqfolder/rows.csv").resolve()),
        rubric="zqfolder/book.csv",
        columns={"id": "id", "coder": "coder", "native": "kind"},
        exclude=["spam"],
        strip={"lines": ["zqline"]},
        judges=[vendor.judge(), *planted.JUDGE],
        predictions=["guess"],
    )
    study = casekit.load()
    study.judge(yes=True)
    for queue, answer in (("measure", "1"), ("catch-alls", "keep")):
        study.review_out(name := f"zqsheet-{queue}.csv", queue=queue, rows=10)
        sheet = pd.read_csv(name, dtype=str)
        sheet.assign(**{"class 1": sheet["item"].str[:0] + answer}).to_csv(name, index=False)
        study.review_in(name, reviewer=f"zqreviewer {EMAIL}")
    return study


def test_nothing_private_is_in_a_report_or_a_bundle_and_no_marker_in_one_without_texts(write, vendor):
    study = marked_study(write, vendor)
    on_the_sheet = pd.read_csv("zqsheet-catch-alls.csv")[["text", "label"]].to_csv()
    assert "zqlabel Kim [phone] [email]" in on_the_sheet and not PRIVATE.search(on_the_sheet)
    assert STRAY in {review.label for review in study._workspace.evidence().people.reviews}
    invalid_rows = [item.rows for item in study.headline().invalid_codes]

    for texts in (True, False):
        study.report("out/report.html", bundle="out/paper", texts=texts)
        assert not found(PRIVATE, "out")
        if texts:
            assert {"zqlabel", "zqtext", "zqreviewer"} <= {marker for _, marker in found(MARKER, "out")}
        else:
            assert not found(MARKER, "out")
        copy = casekit.load("out/paper")  # which leaves a working copy of the answers there
        assert [item.rows for item in copy.audit().invalid_codes] == invalid_rows == [2, 1, 1]
        assert ((copy.corpus.status == Status.INVALID_CODE).sum(), (copy.corpus.status == Status.CATCH_ALL).sum()) == (
            4,
            4,
        )


def test_the_review_page_masks_a_stray_label():
    trades.codebook().to_csv("book.csv", index=False)
    frame = trades.ads(60)
    frame.loc[0, "label"] = STRAY
    with opened(casekit.from_frame(frame, rubric="book.csv", judges=planted.JUDGE)) as session:
        settled(session)
        item = views.item(session.next(session.tab("model", "model"), "catch-alls"))
    assert (item["label"], item["labels"]) == ("zqlabel Kim [phone] [email]", ["zqlabel Kim [phone] [email]"])


def test_a_category_that_no_rule_matched_is_a_text(write):
    frame = planted.corpus(100)
    frame.loc[0, "native"] = STRAY
    rules = [{"any": [name], "class": name} for name in planted.CLASSES]
    write(frame.drop(columns="label"), columns={"native": "native"}, rules=rules, **planted.PLAIN)
    casekit.load().report(bundle="out", texts=False)
    assert "No rule matched" in Path("out/report.html").read_text(encoding="utf-8")
    assert not found(MARKER, "out")


def test_private_labels_stay_out_though_the_settings_name_them(write):
    frame = planted.corpus(100)
    frame.loc[:1, "label"] = STRAY, f"Noise, said zqlabel {EMAIL}"
    write(frame, exclude=[STRAY], mapping={frame["label"][1]: "Noise"}, **planted.PLAIN)
    casekit.load().report(bundle="out", texts=False)
    assert not found(MARKER, "out")
    assert casekit.load("out").audit().rows == 99


def test_invalid_codes_stay_out_of_a_merged_corpus_s_bundle(write):
    trades.codebook().to_csv("book.csv", index=False)
    frame = trades.ads(100)
    frame.loc[0, "label"] = "zqlabel"
    write(frame.assign(truth=frame["truth"] + "|111"), rubric="book.csv", judges=planted.JUDGE)
    study = casekit.load()
    casekit.load(study.merge_to(study.graph().merges[0].classes)).report(bundle="out", texts=False)
    assert not found(MARKER, "out")


def test_bundling_again_loses_no_answer_that_was_given_in_the_bundle(write):
    frame = planted.corpus(100, flips=0.1)
    write(frame, **planted.PLAIN)
    casekit.load().report(bundle="paper")
    copy = casekit.load("paper")
    sheets.give_gold(copy, frame.assign(id=frame.index + 1)[:10], reviewer="model")

    with pytest.raises(InputError, match="would be lost"):
        casekit.load().report(bundle="paper", texts=False)
    assert casekit.load("paper").headline().human.reviewed == 10


def test_a_mistyped_code_stays_readable_where_codes_are_as_long_as_phone_numbers():
    codes = {name: f"8471300{number}" for number, name in enumerate(planted.CLASSES)}
    pd.DataFrame({"code": codes.values(), "title": [*codes]}).to_csv("book.csv", index=False)
    frame = planted.corpus(60)
    frame["label"] = ["84713099", "84713099", PHONE, *frame["label"][3:].map(codes)]
    study = casekit.from_frame(frame, rubric="book.csv", judges=planted.JUDGE)
    assert [item.code for item in study.headline().invalid_codes] == ["84713099", "[phone]"]
