"""A correction belongs to a row's text and label, wherever that row is by the time of `fix`."""

import io
import os
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import casekit
from casekit.fixing import output
from casekit.review.download import corrected_file
from tests.support import page, planted
from tests.support.sheets import answer


def save(frame):
    """With the time that the file had before, as `cp -p` or a sync program would leave it."""
    before = Path("rows.csv").stat()
    frame.to_csv("rows.csv", index=False)
    os.utime("rows.csv", ns=(before.st_atime_ns, before.st_mtime_ns))


def edited(frame, rng):
    how = rng.integers(5)
    some = rng.random(len(frame)) < 0.2
    if how == 0:
        return pd.concat([planted.month(int(rng.integers(1, 10**6)), rows=1)[frame.columns], frame], ignore_index=True)
    if how == 1:
        return frame.sample(frac=1, random_state=rng)
    if how == 2:
        return frame[~some]
    if how == 3:
        return frame.assign(text=frame["text"].mask(some, frame["text"] + " again"))
    return frame.assign(label=frame["label"].mask(some, rng.choice(planted.CLASSES, len(frame))))


@pytest.mark.parametrize("seed", range(12))
def test_whenever_the_file_is_edited_only_rows_that_are_as_they_were_decided_on_change(write, seed):
    rng, frame, decided = np.random.default_rng(seed), planted.corpus(80, seed, flips=0.3), set()
    write(frame, classes=planted.CLASSES, columns={"id": "id"}, judges=[])

    def maybe_edit():
        nonlocal frame
        for _ in range(rng.integers(3)):
            save(frame := edited(frame, rng))

    study = casekit.load()
    maybe_edit()
    Path("rows.csv").touch()
    with page.opened(study) as session:
        truth = dict(zip(frame["text"], frame["truth"], strict=True))
        filed = dict(zip(frame["text"], frame["label"], strict=True))
        for queue in ("measure", "fix"):
            shown = page.answer_on(session, lambda text, _: [truth[text]], 20, queue)
            decided |= {(text, filed[text]) for text, _ in shown}
        maybe_edit()
        downloaded = pd.read_csv(io.BytesIO(corrected_file(session)[1]))
        as_downloaded = frame
    maybe_edit()
    study.fix("out.csv")

    results = [(as_downloaded, downloaded), (frame, pd.read_csv("out.csv")), (frame, study.fix().frame)]
    for before, after in results:
        was_decided = [pair in decided for pair in zip(before["text"], before["label"], strict=True)]
        assert after["id"].tolist() == before["id"].tolist()
        assert after["label"].tolist() == before["label"].mask(was_decided, before["truth"]).tolist()


def test_a_label_that_was_changed_while_the_sheet_was_out_stays(write):
    frame = planted.corpus(60).assign(label="Noise", truth="Waste")
    frame.loc[1:, "label"] = frame["truth"] = planted.corpus(60)["truth"].mask(frame.index == 0, "Waste")
    write(frame, classes=planted.CLASSES, judges=[])
    casekit.load().review_out("sheet.csv", rows=60)
    sheet = pd.read_csv("sheet.csv", dtype=str)
    sheet.assign(**{"class 1": sheet["text"].map(frame.set_index("text")["truth"])}).to_csv("sheet.csv", index=False)
    save(frame.assign(label=frame["label"].mask(frame.index == 0, "Trees")))
    casekit.load().review_in("sheet.csv", reviewer="model")
    assert casekit.load().fix().changed == 0


def test_a_file_that_changes_during_fix_gives_no_output(write, monkeypatch):
    frame = planted.corpus(60, flips=0.3)
    write(frame, **planted.PLAIN)
    patch = output.write_patched
    monkeypatch.setattr(output, "write_patched", lambda *given: (save(frame[::-1]), patch(*given)))
    with pytest.raises(casekit.InputError, match="changed while"):
        casekit.load().fix("out.csv", accept="panel")
    assert not Path("out.csv").exists()


def test_sorting_a_dataframe_in_place_moves_no_correction():
    frame = planted.corpus(60, flips=0.3)
    study = casekit.from_frame(frame, classes=planted.CLASSES, judges=[])
    answer(study, frame, rows=60)
    frame.sort_values("text", inplace=True)
    fixed = study.fix().frame
    assert fixed["label"].equals(fixed["truth"])
