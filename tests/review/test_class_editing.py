"""Changing the class list, and going on from the corrected file, without editing YAML."""

from pathlib import Path

import pytest
import yaml
from playwright.sync_api import expect

import casekit
from casekit.corpus.rubric import Rubric
from casekit.corpus.yaml_entries import with_class_renamed, without_class
from casekit.review import actions, owner_actions, views
from tests.support import planted
from tests.support.page import answer_on, followed, opened, settled

FRAME = planted.corpus(60, flips=0.1)
FIRST, SECOND, THIRD, *_ = planted.CLASSES
LISTED = "classes:\n" + "".join(f"  - {name}  # about {name}\n" for name in planted.CLASSES)
RULES = f"columns: {{native: label}}\nrules: {[{'class': name, 'any': name} for name in planted.CLASSES]}\n"


def start(settings=LISTED, data="rows.csv", frame=FRAME):
    frame.to_csv("rows.csv", index=False)
    Path("rubric.yaml").write_text(LISTED)
    Path("mapping.csv").write_text("category,class\n" + "".join(f"{name},{name}\n" for name in planted.CLASSES))
    Path("corpus.yaml").write_text(f"data: {data}  # ours\njudges: []\n{settings}")
    return opened(casekit.load())


def elsewhere(text, item):
    return [FIRST if item.label != FIRST else THIRD]


@pytest.fixture(autouse=True)
def in_a_new_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize(
    "classes",
    [
        " [A, B, C] # keep\n",
        " {A: x, B: {code: 1}, C: } # keep\n",
        "\n- A\n- B # keep\n- C",
        "\r\n  A: é # keep\r\n  'B': >\r\n    long #1\r\n    text\r\n  C:\r\n",
        "\n  - name: A\n    code: 1 # keep\n  - B:\n      examples:\n        - b\n  # about C\n  - {name: C}\nx: y\n",
    ],
)
@pytest.mark.parametrize("place", range(3))
def test_an_entry_is_edited_in_any_form_and_comments_stay(classes, place):
    def names(text):
        assert "# keep" in text and ("# about C" in text) == ("# about C" in classes) and text.startswith("# top")
        return Rubric(classes=yaml.load(text, yaml.BaseLoader)["classes"]).names

    text = f"# top\nclasses:{classes}"
    before, after = [*"ABC"[:place]], [*"ABC"[place + 1 :]]
    assert names(without_class(text, place)) == before + after
    assert names(with_class_renamed(text, place, 'No: "#1"')) == [*before, 'No: "#1"', *after]


@pytest.mark.parametrize(
    "settings", [LISTED, "rubric: rubric.yaml\n", LISTED + RULES, LISTED + "mapping: mapping.csv\n"]
)
def test_rows_and_answers_follow_a_rename_and_a_merge(settings):
    with start(settings) as session:
        tab = session.tab("1", "model")
        moved = answer_on(session, elsewhere, 5, "fix")
        owner_actions.rename_class(session, tab, FIRST, "Bins")
        with pytest.raises(casekit.InputError, match="Choose where they go"):
            owner_actions.remove_class(session, tab, SECOND, "")
        with pytest.raises(casekit.InputError, match="stands for"):
            owner_actions.rename_class(session, tab, SECOND, FIRST)
        owner_actions.remove_class(session, tab, SECOND, "Bins")
    study = casekit.load()
    assert (study.corpus.rows["label"] == "Bins").sum() == FRAME["label"].isin([FIRST, SECOND]).sum()
    assert study.fix().changed == sum(item.label != SECOND for _, item in moved)
    assert Path("rubric.yaml" if "rubric" in settings else "corpus.yaml").read_text().count("# about") == 5
    assert ("renamed" in Path("corpus.yaml").read_text()) == ("mapping.csv" in settings)


def test_a_rename_that_would_move_other_rows_changes_nothing():
    frame = FRAME.assign(label="Misc", top=["A", "B"] * 30)
    classes = "columns: {parent: top}\nclasses: [{name: Misc, parent: A}, {name: Misc, parent: B}]\n"
    with start(classes, frame=frame) as session, pytest.raises(casekit.InputError, match="wrong category"):
        owner_actions.rename_class(session, session.tab("1", "model"), "A > Misc", "Bins")
    assert Path("corpus.yaml").read_text().endswith(classes)


def test_a_codebook_is_not_changed():
    Path("book.csv").write_text("code,name\n" + "".join(f"{k + 1},{name}\n" for k, name in enumerate(planted.CLASSES)))
    with start("rubric: book.csv\n") as session, pytest.raises(casekit.InputError, match="come from book.csv"):
        owner_actions.remove_class(session, session.tab("1", "model"), FIRST, SECOND)


@pytest.mark.parametrize("used_by_another", [False, True])
def test_undo_removes_an_added_class_unless_it_is_used(used_by_another):
    with start() as session:
        tab = session.tab("model", "model")
        owner_actions.add_class(session, tab, "Bye", "", "", "")
        for reviewer in ["model", "other"][: 1 + used_by_another]:
            answer_on(session, lambda *_: ["Bye"], 1, "fix", reviewer)
        actions.BY_NAME["undo"](session, tab, "fix")
        followed(session)
        assert ("Bye" in [item["name"] for item in views.setup(session)["classes"]]) == used_by_another
    assert Path("corpus.yaml").read_text().endswith(LISTED) != used_by_another


@pytest.mark.parametrize("data", ["rows.csv", "[parts/*.csv]", "[{file: parts/a.csv}, parts/b.csv]"])
def test_going_on_twice_keeps_the_total_and_the_inputs(data):
    Path("parts").mkdir()
    FRAME[:30].to_csv("parts/a.csv", index=False)
    FRAME[30:].to_csv("parts/b.csv", index=False)
    with start(LISTED + "exclude: Other\n", data) as session:
        inputs = {path: path.read_bytes() for path in Path().rglob("*.csv")}
        tab = session.tab("1", "model")
        for total, ticks in [(3, elsewhere), (6, lambda *_: ["Other"])]:
            answer_on(session, ticks, 3, "fix")
            owner_actions.go_on(session, tab)
            followed(session)
            assert settled(session).progress.done[0] == f"{total} rows answered, {total} changed."
        with pytest.raises(casekit.InputError, match="nothing to go on from"):
            owner_actions.go_on(session, tab)
    assert all(path.read_bytes() == content for path, content in inputs.items())
    assert {path.parent.name for path, _ in casekit.load().corpus.origin.files} == {"corrected-2"}
    assert "# ours" in Path("corpus.yaml").read_text() and not list(Path().rglob("corrected-3"))


def test_on_the_page_an_unlisted_label_is_added_deliberately_and_then_renamed(serving):
    with start():
        pass
    with serving() as open_tab:
        me = open_tab()
        FRAME.assign(label=["Parking", *FRAME["label"][1:]]).to_csv("rows.csv", index=False)
        me("#lost").get_by_role("button", name="Add it as a category").click()
        me.press("Enter", "Enter")
        assert "Parking" not in Path("corpus.yaml").read_text()
        me.press("Control+Enter")
        expect(me("#problem")).to_be_hidden()

        me("#change-class").click()
        me("[name=which]").select_option("Parking")
        me("[name=how]").select_option("Remove")
        me.page.get_by_role("button", name="Change it").click()
        expect(me("dialog[open]")).to_contain_text("has 1 row. Choose where")
        me("[name=how]").select_option("Rename")
        me("[name=called]").fill("Cars")
        me.press("Enter")
        expect(me("#owner-said")).to_contain_text("now called “Cars”")
    assert casekit.load().corpus.rows["label"][0] == "Cars"
