"""Class lists, written in corpus.yaml or in a file of their own."""

from pathlib import Path

import pytest

from tests.support.studies import DATA, load_files


@pytest.mark.parametrize(
    "rubric",
    [
        "[A, B]",
        "{A: first, B: }",
        "classes:\n- A: first\n- {name: B, examples: [x]}",
        "classes: {A: {description: d}, B: [x, y]}",
    ],
)
def test_a_rubric_file_may_be_a_list_or_a_mapping(rubric):
    Path("mine.yaml").write_bytes(rubric.encode("utf-16"))
    assert load_files(DATA + "rubric: mine.yaml").rubric.names == ["A", "B"]


def test_null_is_no_description():
    rubric = load_files(DATA + "classes: {A: null, B: ~, null: 'null'}").rubric
    assert [item.gloss for item in rubric.classes] == ["A", "B", "null: null"]
