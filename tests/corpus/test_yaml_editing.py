"""`init --update` adds entries to corpus.yaml, and leaves everything else as the user wrote it."""

import pytest
import yaml

from casekit import InputError
from casekit.corpus.yaml_editing import with_entries


@pytest.mark.parametrize("end", ["\n# note\njudges: [local]\n", ""])
@pytest.mark.parametrize(
    "classes",
    [
        "[é, B]",
        "[é, B,]",
        "{é: x, B: }",
        "\n- é\n- B  # b",
        "\n    é: x\n    B:",
        "\n  é: x\n  B: |\n    two\n    lines",
        "\n  é: x\n  B: |\n    two\n    # lines",
        "\n  é: x\n  B:\n    examples: [a,\n      b]",
        "\n  - é\n  - {name: B}",
        "[\n  é,  # first\n  B  # last\n]",
        "[\n  é,\n  B,  # last\n]  # all",
        '["\\u00e9", "B \\u00e9"]',
        "[]",
        "{}",
        "{é, B}",
        "{é: , B: x}",
        "[{name: é}, {name: B}]",
        '["é #1", B\'s]',
        "[é,\n  # one\n  B\n  # two\n  ]",
    ],
)
def test_an_entry_is_added_in_the_form_that_is_there(classes, end):
    text = f"# é\nclasses: {classes}{end}"
    before = yaml.safe_load(text if text.endswith("\n") else text + "\n")
    old = before["classes"]
    grown = [*old, "C: d"] if isinstance(old, list) else old | {"C: d": ""}

    after = yaml.safe_load(with_entries(text, "classes", {"C: d": None}))

    assert str(after) == str(before | {"classes": grown})  # as text, so that order counts


CORPUS = """\
---
data:   'rows.csv'    # ours
columns: { text: body,label: code }
exclude:
- No
- 010
classes:
    010:   leading zero
    1.10:  "not 1.1"
    1.1:   a description that is
           wrapped
    No:    ~

# Who is asked.
judges:
  -   local
"""


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize(
    ("key", "old", "new"),
    [
        ("classes", "~\n\n# Who", '~\n    "007": "Bond"\n\n# Who'),
        ("exclude", "- 010\n", '- 010\n- "007"\n'),
        ("data", "'rows.csv'", "['rows.csv', \"007\"]"),
        ("columns", "code }", 'code, "007": "Bond" }'),
        ("mapping", "local\n", 'local\n\nmapping:\n  "007": "Bond"\n'),
    ],
)
def test_nothing_else_changes(key, old, new, newline):
    edited = with_entries(CORPUS.replace("\n", newline), key, {"007": "Bond" if "Bond" in new else None})
    assert edited == CORPUS.replace(old, new).replace("\n", newline)


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("[010, No,\n    1.10]  # mine", '[010, No,\n    1.10, "C"]  # mine'),
        ('""', '["C"]'),
        ("[ a ]", '[ a, "C" ]'),
        ("010  # one", '[010, "C"]  # one'),
        ("a, b", "['a, b', \"C\"]"),
        (" # none yet", ' # none yet\n  - "C"'),
    ],
)
def test_a_list_grows_before_the_comment_on_the_next_key(before, after):
    page = "exclude: {}\n\n# Who is asked.\njudges: local\n"
    assert with_entries(page.format(before), "exclude", {"C": None}) == page.format(after)


def test_a_long_name_stays_on_one_line():
    name = "word " * 90 + "end"
    assert with_entries("classes:\n  A: a\n", "classes", {name: None}) == f'classes:\n  A: a\n  "{name}": ""\n'


def test_a_file_in_one_pair_of_braces_is_refused():
    with pytest.raises(InputError, match="a line for each key"):
        with_entries("{classes: [A, B]}", "classes", {"C": None})


def test_a_list_that_another_key_shares_is_left_to_the_user():
    with pytest.raises(InputError, match="Add there: 'C'"):
        with_entries("predictions: &names [A, B]\nexclude: *names\n", "exclude", {"C": None})
