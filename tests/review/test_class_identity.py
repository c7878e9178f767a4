"""A class is known by its code, or else by its name and what `mapping` leads to it."""

from pathlib import Path

import pandas as pd
import pytest
import yaml

import casekit
from casekit.corpus.rubric import Rubric
from casekit.corpus.yaml_editing import with_entries
from casekit.review import views
from tests.support import planted
from tests.support.page import answer_on, followed, opened, truthful
from tests.support.planted import PLAIN

FRAME = planted.corpus(150, flips=0.2)
CODES = {name: str(110 * number) for number, name in enumerate(planted.CLASSES, 1)}


@pytest.fixture
def titled(write):
    """Writes a coded corpus whose codebook has these titles in place of some."""

    def write_files(mapping=None, **titles):
        book = pd.DataFrame({"code": CODES.values(), "title": [titles.get(name, name) for name in CODES]})
        book.to_csv("book.csv", index=False)
        write(FRAME.replace(CODES), rubric="book.csv", mapping=mapping or {}, judges=planted.JUDGE)

    write_files()
    return write_files


def answered():
    with opened(casekit.load()) as session:
        answer_on(session, truthful(FRAME), 40)
    return outcome()


def outcome():
    study = casekit.load()
    human = study.headline().human
    return human.corrected, human.reviewed, human.set_aside, study.fix().frame["label"].tolist()


def test_answers_draws_and_corrections_survive_new_titles(titled):
    before = answered()
    titled(Waste="Waste collection")
    assert outcome() == before
    titled(Waste="Refuse collection")  # like the second title, and unlike the first
    assert outcome() == before


def test_confirming_a_title_also_brings_back_the_like_ones_before_it(titled):
    before = answered()
    titled(Waste="Waste collection")
    casekit.load().review_out("sheet.csv", worst=5)
    titled(Waste="Bins", mapping={"Waste collection": "Bins"})
    assert outcome() == before


def test_a_title_with_nothing_in_common_is_asked_about(titled):
    before = answered()
    titled(Waste="Parking")
    assert outcome()[2]["label_not_offered"] > 0
    fixed = casekit.load().fix()
    assert '"Waste": "Parking"' in " ".join(fixed.notes)
    assert not any(change.after == "Parking" for change in fixed.changes)
    titled({"Waste": "Parking"}, Waste="Parking fines")
    assert outcome() == before


def test_a_code_that_passes_to_another_class_takes_no_answers_along(write):
    def write_classes(*names):
        classes = {name: {"code": number} for number, name in enumerate(names, 1)}
        write(FRAME.assign(label="Roads"), classes=classes)

    write_classes("Roads", "Dog noise", "Road noise")
    casekit.load().fix()
    write_classes("Roads", "Road noise")
    assert casekit.load().corpus.rubric.find("Dog noise") == -1


def test_a_sheet_comes_back_under_a_new_title(titled):
    casekit.load().review_out("sheet.csv", rows=10)
    sheet = pd.read_csv("sheet.csv", dtype=str)
    sheet.assign(**{"class 1": sheet["item"].notna().map({True: "110 Waste"})}).to_csv("sheet.csv", index=False)
    titled(Waste="Waste collection")
    assert casekit.load().review_in("sheet.csv", reviewer="model") == 10
    answers = casekit.load()._workspace.evidence().people.reviews
    assert {answer.accepted for answer in answers} == {("Waste collection",)}


def test_a_bundle_knows_the_former_titles(titled, cli):
    reviewed = answered()[1]
    titled(Waste="Waste collection")
    cli("report", "--bundle", "bundle")
    assert cli("audit", "bundle", "--json")["human"]["reviewed"] == reviewed


def test_one_sheet_under_two_names_has_one_vote_across_a_new_title(titled):
    casekit.load().review_out("sheet.csv", rows=10)
    sheet = pd.read_csv("sheet.csv", dtype=str)
    sheet.assign(**{"class 1": sheet["text"].map(FRAME.set_index("text")["truth"])}).to_csv("sheet.csv", index=False)
    casekit.load().review_in("sheet.csv", reviewer="one")
    titled(Waste="Waste collection")
    casekit.load().review_in("sheet.csv", reviewer="other")
    [repeat] = casekit.load()._workspace.evidence().people.repeats
    assert len(repeat.texts) == 10


def test_looking_stores_nothing(titled):
    with opened(casekit.load()) as session:
        views.figures(session)
    assert not Path(".casekit/store.sqlite").exists()


@pytest.mark.parametrize(
    ("mapping", "found"),
    [
        ({"X": "Y", "y": "Z", "Z": "B"}, [0, 1, 1, 1]),
        ({"A": "X", "X": "A"}, [0, 1, 0, -1]),
        ({"A": "X"}, [0, 1, -1, -1]),
        ({"X": "Y", "Y": "X"}, [0, 1, -1, -1]),
        ({"A": "B", "B": "A", "X": "A"}, [1, 0, 0, -1]),
    ],
    ids=["steps", "renamed back", "back without a line", "cycle", "swap"],
)
def test_mapping_is_followed_to_the_first_class(mapping, found):
    assert [*map(Rubric(classes=["A", "B"], mapping=mapping).find, "ABXY")] == found


def test_the_page_asks_at_every_rename_and_goes_on(write):
    write(FRAME, **PLAIN)
    settings = Path("corpus.yaml")
    with opened(casekit.load()) as session:
        answer_on(session, truthful(FRAME), 10, "fix")
        for old, new in [("Waste", "Refuse"), ("Refuse", "Waste"), ("Waste", "Litter"), ("Litter", "Bins")]:
            settings.write_text(settings.read_text().replace(f"- {old}\n", f"- {new}\n"))
            followed(session)
            [lost] = views.figures(session)["lost"]
            assert lost["renamed_to"] is None
            session.add_mapping(lost["name"], new)
            followed(session)
            assert (session.snapshots.problem, views.figures(session)["lost"]) == (None, [])
    assert casekit.load().fix().changed == 10


def test_two_classes_that_are_renamed_at_once_are_settled_in_turn(write):
    write(FRAME, **PLAIN)
    with opened(casekit.load()) as session:
        write(FRAME, **PLAIN | {"classes": ["One", "Two", *planted.CLASSES[2:]]})
        for old, new in zip(planted.CLASSES, ["One", "Two"], strict=False):
            followed(session)
            session.add_mapping(old, new)
        followed(session)
        assert session.snapshots.problem is None


def test_a_line_that_leads_rows_to_no_class_is_refused(titled):
    titled({"115": "Wsate"})
    Path("rows.csv").write_text(Path("rows.csv").read_text().replace(",110", ",115", 1))
    with pytest.raises(casekit.InputError, match="Wsate"):
        casekit.load()


@pytest.mark.parametrize(
    "form", ["\r\n  É: B c # why\r\n  D: E", " {É: B c, D: E} # why", "\n  D: E # why\n  'É': 'B ''c'"]
)
def test_a_name_that_has_a_line_gets_its_new_class_there(form):
    edited = with_entries(f"mapping:{form}", "mapping", {"É": "F: g"})
    assert yaml.safe_load(edited) == {"mapping": {"É": "F: g", "D": "E"}} and "# why" in edited
