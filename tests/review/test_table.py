"""The table of rows, through the page's actions."""

from pathlib import Path

import pandas as pd
import pytest

import casekit
from casekit.review.actions import BY_NAME
from casekit.review.class_list import ClassToAdd
from tests.support import planted
from tests.support.packages import KEYWORDS
from tests.support.page import answer_on, followed, opened, settled, truthful

SETTINGS = planted.PLAIN | {"columns": {"id": "id"}}


class Page:
    def __init__(self, session):
        self.session, self.tab = session, session.tab("1", "model")

    def __call__(self, action, **given):
        return BY_NAME[action](self.session, self.tab, **given)

    def search(self, search="", label="", suggested="", state="", order="worst"):
        return self("search", search=search, label=label, suggested=suggested, state=state, order=order)

    def decide(self, item, verb, flipped=(), all=True, **more):
        return self("decide", ticket=item["ticket"], all=all, flipped=list(flipped), verb=verb, **more)

    def every_line(self, item):
        starts = range(0, item["count"], item["size"])
        return [line for start in starts for line in self("lines", ticket=item["ticket"], start=start)["lines"]]


def test_a_search_reads_only_masked_texts_and_never_the_samples_next(write):
    frame = planted.corpus(300, flips=0.1)
    frame["text"] += " ask Kim on 808-555-0100"
    write(frame, **SETTINGS)
    with opened(casekit.load()) as session:
        page = Page(session)
        assert page.search("555-0100")["matches"] == 0
        found = page.search("KIM [phone]")
        listed = {line["id"] for line in page.every_line(found)}
        assert (len(listed), found["matches"], found["hidden"]) == (240, 240, 60)
        hidden = frame[~frame["id"].isin(listed)]
        assert page.search(label="Waste")["matches"] == (frame["label"].drop(hidden.index) == "Waste").sum()

        page.decide(page.search(), "keep", flipped=range(300), all=False)  # also lines that were never listed
        assert len(session.store.log.of_people()) == 240
        assert not page("history", search="555-0100")["matches"]
        assert not settled(session).evidence.review.measured
        assert {text for text, _ in answer_on(session, truthful(frame), 20)} <= set(hidden["text"])


def test_many_rows_are_one_decision_with_one_entry_and_one_undo(write):
    frame = planted.corpus(200)
    frame = pd.concat([frame, frame.assign(id=frame["id"] + "b")], ignore_index=True)
    write(frame, **SETTINGS)
    with opened(casekit.load()) as session:
        page = Page(session)
        found = page.search(label="Waste")
        spared, alone, *others = page.every_line(found)
        page.decide(found, "move", to="Noise", only=alone["line"])
        state = page.decide(found, "move", [spared["line"]], to="Trees")
        assert (
            state["last"]["about"] == f"{2 * len(others)} rows" and "2 rows answered one at a time" in state["message"]
        )
        assert [entry["said"] for entry in page("history", search="")["entries"]] == ["Waste → Trees", "Waste → Noise"]
        settled(session)
        rejected = {line["id"] for line in page.search(state="rejected")["lines"]}
        assert alone["id"] in rejected and spared["id"] not in rejected
        fixed = casekit.load().fix().frame
        moved = fixed["label"][fixed["label"] != frame["label"]]
        assert moved.value_counts().to_dict() == {"Trees": 2 * len(others), "Noise": 2}

        back = page("undo", queue="table")["item"]
        assert back["selection"] == {"all": True, "flipped": [[spared["line"], 2]]}
        with pytest.raises(casekit.InputError, match="no longer a category"):
            page.decide(back, "move", to="Tres")
    assert casekit.load().fix().changed == 2


def test_with_several_labels_a_decision_is_about_one(write):
    frame = planted.several()
    write(frame, **SETTINGS)
    with opened(casekit.load()) as session:
        page = Page(session)
        found = page.search(label="Waste")
        lines = [line for line in page.every_line(found) if line["other_labels"]]
        page.decide(found, "reject", [line["line"] for line in lines], all=False)
    [change] = casekit.load().fix().changes
    assert (change.before, change.after, change.rows) == ("Waste", "(none)", len(lines))


def test_a_change_that_is_in_the_file_is_not_undone(write):
    write(planted.corpus(100), **SETTINGS)
    with opened(casekit.load()) as session:
        page = Page(session)
        page.decide(page.search(label="Waste"), "move", to="Trees")
        casekit.load().fix("fixed.csv")
        Path("fixed.csv").replace("rows.csv")
        followed(session)
        assert "in the file already" in page("undo", queue="table")["message"]


def test_sort_comes_in_groups_and_the_local_judge_reads_a_new_row_for_it(write):
    Path("ours.py").write_text(KEYWORDS)
    frame = planted.corpus(200)
    frame.loc[150:, "label"] = ""
    settings = {"classes": planted.TOPICS, "judges": [{"plugin": "./ours.py", "role": "screen"}]}
    write(frame[1:], **settings)
    casekit.load().judge()
    write(frame, **settings)
    with opened(casekit.load()) as session:
        followed(session)
        assert session.snapshots.latest.evidence.proxy_model.proxy
        page = Page(session)
        sizes = []
        group = page("next", queue="catch-alls")["item"]
        while group:
            sizes.append(group["matches"])
            group = page.decide(group, "accept")["item"]
    assert sorted(sizes) == sorted(frame["truth"][150:].value_counts())
    assert casekit.load().fix().frame["label"].tolist() == frame["truth"].tolist()


@pytest.mark.parametrize("queue", ["fix", "measure"])
def test_an_open_row_stays_when_its_class_is_merged(write, queue):
    frame = planted.corpus(120, flips=0.1)
    write(frame, **SETTINGS)
    with opened(casekit.load()) as session:
        page = Page(session)
        session.next(session.tab("2", "other"), queue)
        before = page("next", queue=queue)["item"]
        session.leave("2")  # so the queue now has another row first
        [row] = before["rows"]
        old = frame.set_index("id")["label"][row["id"]]
        new = next(name for name in planted.TOPICS if name != old)
        page("remove_class", name=old, into=new)
        followed(session)
        after = page("again", queue=queue, ticket=before["ticket"])["item"]
        assert after["rows"] == [row] and old not in after["choices"]
        assert after["label"] == (new if queue == "fix" else None)
        assert page("answer", queue=queue, ticket=after["ticket"], classes=[new])["last"]["id"] == row["id"]


def test_the_page_says_what_changes_in_bulk_do_to_its_figures(write):
    frame = planted.corpus(400, flips=0.1)
    write(frame, **SETTINGS)
    with opened(casekit.load()) as session:
        page = Page(session)
        answer_on(session, truthful(frame), 35)
        before = settled(session).progress
        found = page.search(state="open")
        lines = [line["line"] for line in found["lines"] if line["suggested"]][:20]
        page.decide(found, "accept", lines, all=False)
        after = settled(session).progress
        assert (after.rate, after.headline) == (before.rate, before.headline)
        assert "20 rows changed in bulk" in after.outlook and "bulk" not in before.outlook

        page("go_on")
        followed(session)
        widened = settled(session).progress
        assert "20 labels that nobody has measured" in widened.outlook and "changed in bulk" not in widened.outlook
        said = str(casekit.load().audit())
        assert "20 labels are new or changed" in said and "could decide" not in said
        answer_on(session, truthful(frame), 30)
        assert settled(session).progress.rate.high < widened.rate.high


def test_rows_are_found_under_the_new_class_that_they_were_moved_to(write):
    write(planted.corpus(200), **SETTINGS)
    with opened(casekit.load()) as session:
        page = Page(session)
        session.add_class(ClassToAdd("Parks", "Lawns and benches"))
        found = page.search(label="Waste")
        moved = found["lines"][:3]
        state = page.decide(found, "move", [line["line"] for line in moved], all=False, to="Parks")
        assert "Parks" in state["table"]["filters"]["label"] and "Parks" not in found["filters"]["label"]
        followed(session)
        settled(session)
        assert {line["id"] for line in page.search(label="Parks")["lines"]} == {line["id"] for line in moved}
