"""corpus.yaml, rubrics, rules, the filter and masking."""

from pathlib import Path

import pandas as pd
import pytest
import yaml
from hypothesis import example, given
from hypothesis import strategies as st

import casekit
from casekit import InputError
from casekit.corpus.config import Columns, Config
from casekit.corpus.masking import mask
from casekit.judges.hosted.judge import Hosted
from tests import planted

DATA = "data: rows.csv\n"
BASE = DATA + "classes: [A, B]\n"


def load(settings, rows="text,label\none,A\ntwo,B\n"):
    Path("rows.csv").write_text(rows)
    Path("corpus.yaml").write_text(settings)
    return casekit.load().corpus


def test_yaml_names_stay_text():
    corpus = load(DATA + "classes: [No, On, 010, 1.10, null]", "text,label\na,no\nb,ON\nc,010\nd,1.10\ne,null\n")
    assert corpus.rows["label"].tolist() == corpus.rubric.names == ["No", "On", "010", "1.10", "null"]


def test_labels_and_groups_in_other_spellings():
    rows = "text,label,city\na, street  LIGHTS ,Leeds\nb,7.0,LEEDS \nc,other,Leeds\n,7,Leeds\nd,,Leeds\n"
    corpus = load(DATA + "classes: [Street_Lights, 7]\nexclude: Other\ncolumns: {group: city}", rows)
    assert corpus.rows[["label", "group"]].values.tolist() == [["Street_Lights", "Leeds"], ["7", "Leeds"]]
    assert corpus.dropped == {"no text": 1, "no label": 1, "excluded": 1}


@pytest.mark.parametrize(
    "rubric",
    [
        "[A, B]",
        "{A: first, B: }",
        "classes:\n- A: first\n- {name: B, examples: [x]}",
        "classes: {A: {description: d}, B: [x, y]}",
    ],
)
def test_forms_of_a_rubric_file(rubric):
    Path("mine.yaml").write_bytes(rubric.encode("utf-16"))
    assert load(DATA + "rubric: mine.yaml").rubric.names == ["A", "B"]


BOMB = "a0: &a0 [x, x, x, x, x, x, x, x]\n" + "".join(f"a{i + 1}: &a{i + 1} [{f'*a{i}, ' * 8}]\n" for i in range(12))


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        (BASE + "colums: {}", "unknown key 'colums'; did you mean 'columns'"),
        (BASE + "columns: {txt: a}", "did you mean 'text'"),
        (BASE + "judges: [{model: openai/x, concurency: 2}]", "judges.1: .*did you mean 'concurrency'"),
        (BASE + "judges: [{name: x, colum: y}]", "did you mean 'column'"),
        (BASE + "judges: [local, local]", "two are called 'local'"),
        (BASE + "judges: [{model: a/b, api_base: 'http://u:secret@h'}]", "keep credentials"),
        (BASE + "classes: [C, D]", "line 3: key 'classes' appears twice"),
        (BASE + "rubric: mc311", "not both"),
        (BASE + "mapping: {C: D}", "'D'.* is not a class"),
        (DATA + "classes: [A, a]", "are the same class"),
        (DATA + "classes: [A]", "at least two"),
        (DATA + "classes: [A, Bee]", r"from row 2 on.*'B' \(nearest class: 'Bee'\)"),
        (DATA + f"classes: {list(range(10_001))}", "over the limit of 10,000"),
        (DATA + "rubric: mc31", "neither a file.*'mc311'"),
        (DATA + "classes: [A\n", "line 3: not valid YAML"),
        ("data: gone.csv\nclasses: [A, B]", "gone.csv does not exist"),
        ("data: ~nobody-here/a.csv\nclasses: [A, B]", "does not exist"),
        (BASE + "rules: " + "x" * 300, "neither a file"),
        (BASE + 'mapping: "\\0"', "null character"),
        ("- a list", "expected `key: value` pairs"),
        ("", "name the table"),
        ("#" * 5_000_001, "over the limit of 5 MB"),
        (BOMB, "once its aliases are expanded"),
        ("a: &a [*a]", "once its aliases are expanded"),
        ("[" * 5000, "nest(ed|ing)"),
    ],
    ids=lambda value: value[-25:],
)
def test_bad_settings(settings, cause):
    with pytest.raises(InputError, match=cause):
        load(settings)


def test_bad_rows():
    with pytest.raises(InputError, match="id '7' is on rows 1, 3"):
        load(BASE + "columns: {id: id}", "id,text,label\n7,a,A\n8,b,B\n7.0,c,A\n")
    with pytest.raises(InputError, match="row 1: the text is over the limit of 1 MB"):
        load(BASE, f"text,label\n{'é' * 500_001},A\n")
    with pytest.raises(InputError, match="'007' without its leading zeros"):
        load(DATA + "classes: [007, 008]", "text,label\na,7\n")


WORDS = st.sampled_from(
    [*Config.model_fields, *Columns.model_fields, *Hosted.model_fields, "class", "any", "column", "local", "nli"]
    + ["A", "B", "mc311", "cfpb", "rows.csv", "corpus.yaml", "true", "-1", "1e999", "", ".", "\x00", "~x", "x" * 300]
)
VALUES = st.recursive(
    WORDS | st.text(max_size=5),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(WORDS, inner, max_size=3),
    max_leaves=6,
)
SETTINGS = st.dictionaries(st.sampled_from(list(Config.model_fields)), VALUES, max_size=2)


@given(SETTINGS.map(lambda own: yaml.safe_dump({"data": "rows.csv", "classes": ["A", "B"]} | own)) | st.text())
@example(BASE + 'domain: "\\ud800"')
@example(BASE + 'domain: "\\UFFFFFFFF"')
def test_any_settings_load_or_are_refused(tmp_path_factory, settings):
    folder = tmp_path_factory.getbasetemp()
    (folder / "rows.csv").write_text("text,label\none,A\ntwo,B\n")
    (folder / "corpus.yaml").write_text(settings, errors="replace")
    try:
        corpus = casekit.load(folder).corpus
    except InputError as error:
        assert str(error).strip() and "validation error" not in str(error)  # our words, not pydantic's
        return
    # Whatever loads is what PyYAML reads there, with every row either kept or counted.
    given = yaml.load(settings, yaml.BaseLoader)
    assert set(given) <= set(Config.model_fields) and len(corpus) + sum(corpus.dropped.values()) == 2
    assert corpus.config.domain == (given.get("domain") or None) or "ud800" in settings
    if given.get("classes") == ["A", "B"] and not {"columns", "mapping", "rules"} & set(given):
        assert {*zip(corpus.rows["text"], corpus.rows["label"], strict=True)} <= {("one", "A"), ("two", "B")}


@given(st.sampled_from(["A", "B", "C"]), st.sampled_from(["true", "yes", "On", "false", "no"]), st.integers(1, 2000))
def test_settings_have_the_effect_that_they_name(tmp_path_factory, excluded, masked, concurrency):
    folder = tmp_path_factory.getbasetemp()
    (folder / "rows.csv").write_text("text,label\na@b.org,A\nc@d.org,B\ne@f.org,C\n")
    judges = f"judges: [{{model: openai/x, concurrency: {concurrency}}}]"
    (folder / "corpus.yaml").write_text(f"{DATA}classes: [A, B, C]\nexclude: {excluded}\nmask: {masked}\n{judges}")
    if concurrency > 1024:
        with pytest.raises(InputError, match="judges.1.concurrency"):
            casekit.load(folder)
        return
    corpus = casekit.load(folder).corpus
    assert corpus.rows["label"].tolist() == sorted({"A", "B", "C"} - {excluded})
    assert (corpus.rows["text"] == "[email]").tolist() == [yaml.safe_load(masked)] * 2
    assert corpus.config.judges[0].concurrency == concurrency


def test_rules_match_whole_words_in_order():
    natives = ["Street Trees", "Street repair", "TREE/limbs", "Overcrowding", "Treehouse", "Recycling", "General tree"]
    rules = [
        {"exclude": True, "any": "general"},
        {"name": "green", "class": "Trees", "any": ["tree", "crow"]},
        {"class": "Roads", "all": ["street", "repair"]},
        {"class": "Waste", "any": "recycl*", "unless": "oil"},
    ]
    frame = pd.DataFrame({"text": "some text", "kind": natives})
    corpus = casekit.from_frame(
        frame, classes=["Trees", "Roads", "Waste"], columns={"native": "kind"}, rules=rules
    ).corpus
    assert corpus.rows["label"].tolist() == ["Trees", "Roads", "Trees", "Waste"]
    assert corpus.rows["rule"].tolist()[:2] == ["green (tree)", "rule 3 (street + repair)"]
    assert corpus.dropped == {"no rule matched": 2, "excluded by a rule": 1}
    assert sorted(corpus.unmatched) == ["Overcrowding", "Treehouse"]


def test_the_filter():
    texts = ["Test1", "12345 67890 11", "B/U no sticker on cart", "the cart is broken", "мусор не вывезли вчера"]
    frame = pd.DataFrame({"text": texts, "label": "A"})
    corpus = casekit.from_frame(frame, classes=["A", "B"], filter={"shorthand": ["b/u", "no sticker"]}).corpus
    assert corpus.rows["text"].tolist() == texts[3:]
    assert corpus.dropped == {"uninformative": 3}


@pytest.mark.parametrize(
    ("private", "kind"),
    [
        *[(n, "phone") for n in ("(808) 555-0100", "808.555.0100", "1-808-555-0100", "8085550100", "555-0100")],
        *[(n, "phone") for n in ("+44 20 7946 0958", "020 7946 0958", "+1 (808) 555-0100")],
        *[(n, "phone") for n in ("06-12345678", "079 123 45 67", "612 345 678", "6123 4567", "(02) 5550 1234")],
        *[(n, "phone") for n in ("138 0013 8000", "0044 20 7946 0958", "０９０－１２３４－５６７８", "20 12 34 56")],
        *[(n, "phone") for n in ("030 1234 5678 90", "98765 43210", "8 (495) 123-45-67", "(11) 91234-5678")],
        *[(n, "phone") for n in ("06.12.34.56.78", "0171/1234567", "91 234 56 78", "٠٥٠١٢٣٤٥٦٧")],
        *[(n, "iban") for n in ("DE89 3704 0044 0532 0130 00", "GB82WEST12345698765432", "NL91 ABNA 0417 1643 00")],
        *[(n, "iban") for n in ("FR14 2004 1010 0505 0001 3M02 606", "no93 8601 1117 947")],
        *[(n, "card") for n in ("4111 1111 1111 1111", "4111-1111-1111-1111", "378282246310005")],
        *[(n, "ssn") for n in ("078-05-1120", "078 05 1120", "078051120")],
        ("a.o'b+c@mail.example.org", "email"),
    ],
)
def test_masking(private, kind):
    assert mask(pd.Series([f"{private},{private} or x:{private}."]))[0] == f"[{kind}],[{kind}] or x:[{kind}]."


def test_masking_leaves_addresses_dates_and_sums():
    texts = pd.Series(["44-100 Kahinani Pl 96744", "on 2024-03-15 or 03/15/2024 at 10:30", "$1,250,000.00", ""])
    more = ["2019-2020", "in 2019, 2020 and 2021", "15.03.2024 10:30", "01.02.24 1400", "2301-2305 Main St", "20240315"]
    more += ["12 14 16 18 Elm", "open 0800-1700", "96744-1234", "12 500 000 €", "1. 2. 2024", "01.02.-15.03.2024"]
    texts = pd.concat(
        [texts, pd.Series([*more, "２０２４年３月１５日", "2024-03-15 2024-03-16", "US20 EAST ROAD 12345"])]
    )
    assert mask(texts).tolist() == texts.tolist()


def test_codes_that_differ_only_in_their_decimals(cli):
    labels = ["250", "250.0", "250.00", "1,000", "1"]
    pd.DataFrame({"text": [f"a few words {i}" for i in range(10)], "label": labels * 2}).to_csv("rows.csv", index=False)
    cli("init", "rows.csv")
    assert casekit.load().corpus.rows["label"].tolist() == labels * 2
    rows = Path("rows.csv").read_text()
    with pytest.raises(InputError, match="'250', '250.0', '250.00' may be different codes"):
        load(DATA + "classes: [250, '1,000', 1]", rows)
    with pytest.raises(InputError, match="not in the rubric: '1,000'"):
        load(DATA + "classes: [250, 250.0, 250.00, 1]", rows)


def test_null_is_no_description():
    rubric = load(DATA + "classes: {A: null, B: ~, null: 'null'}").rubric
    assert [item.gloss for item in rubric.classes] == ["A", "B", "null: null"]


def test_results_keep_a_dataframes_index():
    frame = planted.corpus(100, flips=0.2).sample(frac=1, random_state=0)
    frame.loc[frame.index[3], "text"] = ""
    study = casekit.from_frame(frame, **planted.GROUPED)
    frame["verdict"], frame["targets_of"] = study.rows()["verdict"], study.export_targets().frame["id"]
    kept = frame[frame["text"] != ""]
    assert (kept["verdict"] == "unsupported").equals(kept["flipped"]) and (kept["targets_of"] == kept["id"]).all()


def test_the_filter_in_scripts_without_spaces():
    texts = ["测试", "路灯坏了三天了", "ゴミが回収されていません", "テスト テスト テスト"]
    frame = pd.DataFrame({"text": texts, "label": "A"})
    corpus = casekit.from_frame(frame, classes=["A", "B"], filter={"shorthand": "テスト"}).corpus
    assert corpus.rows["text"].tolist() == texts[1:3]


def test_html_mail_is_read_as_its_text():
    mail = "<html><head><style>p {margin: 0}</style></head><body><p>My in<b>voice</b>&nbsp;is</p>wrong &amp; late"
    texts = [mail, "one<br>two<BR/>three", "the <div> tag is broken if a < b", "<div><img src=x></div>"]
    corpus = casekit.from_frame(pd.DataFrame({"text": texts, "label": "A"}), classes=["A", "B"]).corpus
    assert corpus.rows["text"].tolist() == ["My invoice is\nwrong & late", "one\ntwo\nthree", texts[2]]
