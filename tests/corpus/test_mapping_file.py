import pandas as pd
import pytest

from casekit.corpus.load import load_corpus
from casekit.errors import InputError

CLASSES = ["Roads", "Parks", "Waste"]


def load(folder, lines, labels, settings=None, **columns):
    (folder / "mapping.csv").write_text(lines)
    rows = pd.DataFrame({"text": [f"text {i}" for i in range(len(labels))], "label": labels, **columns})
    rows.to_csv(folder / "rows.csv", index=False)
    roles = {name: name for name in ("label", "group", "parent") if name in rows}
    given = {"data": "rows.csv", "classes": CLASSES, "mapping": "mapping.csv", "columns": roles}
    return load_corpus(given | (settings or {}), folder, None)


def classes_of(corpus):
    table = corpus.categories
    return {(line.group, line.category): [corpus.rubric.names[k] for k in line.classes] for line in table.itertuples()}


def test_a_groups_line_comes_first_then_any_line_then_rules(tmp_path):
    lines = "group,category,rows,class\n,Tree,9,Parks\nsouth,tree,9,Waste\n,Mixed,1,Roads|Parks\n,Other,1,\n"
    rules = {"rules": [{"class": "Roads", "any": ["tree", "pothole"]}]}
    labels = ["Tree", "Tree", "Mixed", "Other", "Pothole", "New"]
    corpus = load(tmp_path, lines, labels, rules, group=["North", "South"] + ["North"] * 4)
    assert corpus.rows["label"].tolist() == ["Parks", "Waste", "Roads"]
    assert corpus.rows["rule"].tolist() == ["mapping.csv line 2", "mapping.csv line 3", "rule 1 (pothole)"]
    assert corpus.categories["classes"].tolist() == [(1,), (2,), (0, 1), (), (0,), ()]
    assert corpus.categories["category"][corpus.category_of].tolist() == corpus.texts["native"].tolist()
    assert corpus.texts["label"][corpus.needing_a_class].tolist() == ["", "Other", "New"]
    assert corpus.unmatched == ["New"]


@pytest.mark.parametrize(
    "lines",
    [
        "Old code;New title\n0110;roads\n0110;PARKS\n0120;Waste\n",
        "Correspondences of 2020,\n,\nfrom,to\n0110,Roads\n0110,Parks\n0120,Waste\n",
        "0110,Roads\n0110,Parks\n0120,Waste\n",
        "new,old\nRoads,0110\nParks,0110\nWaste,0120\n",
        "Category\tClass\tnote\n0110 - Streets\tRoads | Parks\t\n0120 - Bins\tWaste\tas before\n",
    ],
)
def test_an_official_table_is_read_as_it_comes(tmp_path, lines):
    assert classes_of(load(tmp_path, lines, ["110", "120"])) == {
        ("", "110"): ["Roads", "Parks"],
        ("", "120"): ["Waste"],
    }


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        ("category,class\nA,Roads\nB,Parks|Wast\n", "line 3.*nearest class: 'Waste'"),
        ("old,title,new\nA,a,Roads\n", "`category`"),
        ("category,class\nA,Roads\n,Parks\n", "line 3.*no category"),
    ],
)
def test_a_faulty_table_is_refused_with_its_cause(tmp_path, lines, message):
    with pytest.raises(InputError, match=message):
        load(tmp_path, lines, ["A"])


def test_a_table_with_no_lines_leaves_every_text_to_be_read(tmp_path):
    corpus = load(tmp_path, "category,class\n", ["A", "B", "A", ""])
    assert (len(corpus), corpus.category_of.tolist()) == (0, [0, 1, 0, -1])
    assert corpus.categories["rows"].tolist() == [2, 1]


def test_one_name_under_two_parents_is_two_categories(tmp_path):
    lines = "category,class\nStreet > Dirt,Roads\nDirt,Parks\n'-Bins,Waste\n"
    corpus = load(tmp_path, lines, ["Dirt", "Dirt", "-Bins"], parent=["Street", "Green", "Street"])
    assert corpus.rows["label"].tolist() == CLASSES
    assert not corpus.rubric.has_levels


def test_each_of_a_rows_categories_is_mapped(tmp_path):
    lines = "category,class\nA,Roads\nB,Parks\nC,Roads\nA; and more,Waste\n"
    corpus = load(tmp_path, lines, ["A; B", "A;C", "A; and more"], {"separator": ";"})
    assert corpus.rows["label"].tolist() == ["Roads|Parks", "Roads", "Waste"]


def test_a_class_can_be_renamed_beside_a_table(tmp_path):
    settings = {"classes": ["Streets", "Parks", "Waste"], "renamed": {"Roads": "Streets"}}
    corrections = {"casekit_label": ["", "Roads", ""], "casekit_source": ["", "human", ""]}
    lines = "category,class\nPothole,Roads\nTree,Parks\nOther,\n"
    corpus = load(tmp_path, lines, ["Pothole", "Tree", "Other"], settings, **corrections)
    assert corpus.rows["label"].tolist() == ["Streets", "Streets"]
    assert corpus.dropped == {"excluded by the mapping": 1}
