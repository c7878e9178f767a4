"""What corpus.yaml may say, and how mistakes in it are refused."""

import pytest
import yaml
from hypothesis import example, given
from hypothesis import strategies as st

import casekit
from casekit import InputError
from casekit.corpus.config import Columns, Config
from casekit.judges.hosted.judge import Hosted
from tests.support.studies import BASE, DATA, load_files


def test_yaml_names_stay_text():
    corpus = load_files(DATA + "classes: [No, On, 010, 1.10, null]", "text,label\na,no\nb,ON\nc,010\nd,1.10\ne,null\n")
    assert corpus.rows["label"].tolist() == corpus.rubric.names == ["No", "On", "010", "1.10", "null"]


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
        (BASE.replace("B]", "C]") + "mapping: {B: D}", "not in the class list.*leads it to 'D'"),
        (DATA + "classes: [A, a]", "are the same class"),
        (DATA + "classes: [A]", "at least two"),
        (DATA + "classes: [A, Bee]", r"from row 2 on.*'B'\. "),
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
def test_bad_settings_are_refused_with_their_cause(settings, cause):
    with pytest.raises(InputError, match=cause):
        load_files(settings)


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


@given(SETTINGS.map(lambda changes: yaml.safe_dump({"data": "rows.csv", "classes": ["A", "B"]} | changes)) | st.text())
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
    written = yaml.load(settings, yaml.BaseLoader)
    assert set(written) <= set(Config.model_fields)
    assert len(corpus) + sum(corpus.dropped.values()) == 2
    assert corpus.config.domain == (written.get("domain") or None) or "ud800" in settings

    if written.get("classes") == ["A", "B"] and not {"columns", "mapping", "rules"} & set(written):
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
