"""The check of a mapping, on planted corpora. The local judge's reading is stood in for by counts of words."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import casekit
from casekit.evidence.category_lines import CategoryLines
from casekit.judges.local.support import Grades, local_answers
from casekit.mapping.check import check_mapping, mapping_check
from casekit.quality.category_model import CATEGORIES, after_answers
from tests.support import planted
from tests.support.page import opened
from tests.support.sheets import answer, give_gold

COLUMNS = {"id": "id", "group": "city", "label": "native"}
RIGHT = {f"{name} {number}": name for name in planted.CLASSES for number in (0, 1)}
WRONG = RIGHT | {"Water 1": "Noise"}


def mapped(write, frame, lines, judges=()):
    pd.DataFrame(lines.items(), columns=["category", "class"]).to_csv("mapping.csv", index=False)
    rows = frame.drop(columns="label")
    write(rows, classes=planted.CLASSES, columns=COLUMNS, mapping="mapping.csv", judges=list(judges))
    return casekit.load()


def read(study, described=planted.TOPICS):
    """The study's evidence, had a local judge known these words of each class."""
    evidence = study._workspace.evidence()
    texts = [set(text.split()) for text in study.corpus.texts["text"]]

    def counts(topics):
        return np.array([[len(text & set(topics[name])) for name in planted.CLASSES] for text in texts])

    grades = Grades(0.2 + 0.17 * counts(described), np.zeros(len(texts), bool), counts(planted.TOPICS))
    proxy = local_answers("local", grades, np.ones(len(texts), bool))
    return replace(evidence, category_lines=CategoryLines(study.corpus, proxy, lambda names: None))


def suspects(evidence):
    return [suspect.native for suspect in evidence.checked_mapping.suspects.values()]


def test_a_wrong_line_is_named_with_no_answer_and_no_rate(write):
    check = mapping_check(read(mapped(write, planted.corpus(600, flips=0.1), WRONG)))

    first = casekit.to_dict(check)["categories"][0]
    assert list(first) == ["group", "category", "rows", "class", "agree", "proposed", "examples", "rule", "suspect"]
    assert (first["category"], first["class"], first["proposed"]) == ("Water 1", "Noise", "Water")
    assert first["agree"] < 0.2
    assert [line.suspect for line in check.categories] == [True] * 3 + [False] * 27  # in each of three cities
    [suspect] = check.suspect_mappings
    assert suspect.unsupported.rate is None and suspect.preferred_share is None
    assert "change the line for “Water 1” (A, B, C) in mapping.csv" in repr(check)


def test_a_class_that_one_category_feeds_is_no_alarm_even_if_its_description_says_nothing(write):
    frame = planted.corpus(600).replace({"native": {"Water 1": "Water 0"}})
    study = mapped(write, frame, RIGHT)
    assert not suspects(read(study, planted.TOPICS | {"Water": []}))


def test_a_category_does_not_vouch_for_itself(write):
    frame = planted.corpus(600).replace({"native": {"Water 1": "Water 0"}})
    assert suspects(read(mapped(write, frame, RIGHT | {"Water 0": "Noise"}))) == ["Water 0"]


def test_splits_and_blanks_are_read_too(write):
    lines = RIGHT | {"Water 1": "Noise|Roads", "Roads 1": "Roads|Trees", "Trees 1": ""}
    check = mapping_check(read(mapped(write, planted.corpus(600), lines)))

    assert [(suspect.label, suspect.preferred) for suspect in check.suspect_mappings] == [("Noise|Roads", "Water")]
    assert {(line.agree, line.proposed, line.suspect) for line in check.categories if not line.class_} == {
        (None, "Trees", False)
    }


def test_four_rejected_rows_name_a_line_that_no_judge_has_read(write):
    frame = planted.corpus(740)
    study = mapped(write, frame, WRONG)
    assert not check_mapping(study._workspace).checked

    give_gold(study, frame[frame["native"] == "Water 1"].head(4))
    [suspect] = study.audit().suspect_mappings
    assert (suspect.native, suspect.rejected, suspect.preferred) == ("Water 1", 4, "Water")


def test_rows_that_have_been_corrected_still_count_against_their_line(write):
    frame = planted.corpus(740)
    study = mapped(write, frame, WRONG)
    give_gold(study, frame[frame["native"] == "Water 1"].head(4))
    study.fix("rows-2.csv")
    Path("rows-2.csv").replace(casekit.load().corpus.origin.files[0][0])

    corrected = casekit.load()
    assert (corrected.corpus.rows["rule"] == "corrected").sum() == 4
    assert [(suspect.native, suspect.rejected) for suspect in corrected.audit().suspect_mappings] == [("Water 1", 4)]


def test_a_column_beside_the_label_that_is_no_mapping_is_no_alarm():
    frame = planted.corpus(600)
    study = casekit.from_frame(frame.assign(native=frame["label"].map(planted.PARENTS)), **planted.GROUPED)
    check = mapping_check(read(study))

    assert "Waste|Trees" in {line.class_ for line in check.categories}
    assert not check.suspect_mappings


def test_slips_that_were_checked_because_they_stood_out_name_no_line(write):
    frame = planted.corpus(740, flips=0.1)
    study = mapped(write, frame, RIGHT)
    answer(study, frame, worst=60)

    assert study._workspace.evidence().answered.rejected.sum() > 50
    assert not study.audit().suspect_mappings


def test_a_line_whose_rows_people_keep_is_cleared(write):
    frame = planted.corpus(600)
    study = mapped(write, frame, WRONG)
    assert suspects(read(study)) == ["Water 1"]

    give_gold(study, frame[frame["native"] == "Water 1"].head(4).assign(truth="Noise"))
    assert not suspects(read(study))


@pytest.mark.parametrize("rejected", [True, False])
def test_three_answers_outweigh_the_surest_reading_and_two_do_not(rejected):
    reading = np.full(2, -CATEGORIES.surest if rejected else CATEGORIES.surest)
    log_odds = after_answers(reading, np.array([0, 0, 1, 1, 1]), np.full(5, rejected), np.zeros(5))
    assert (log_odds > 0).tolist() == [not rejected, rejected]


def test_the_pages_first_pattern_says_which_line_to_edit(write):
    with opened(mapped(write, planted.corpus(600), WRONG, planted.JUDGE)) as session:
        item = session.next(session.tab("model", "model"), "patterns").item

    assert (item.label, item.suggested) == ("Noise", "Water")
    assert "the line for “Water 1” (A, B, C) in mapping.csv" in item.remark


def test_the_bundle_has_the_table_masked_and_gives_the_same_check(write):
    private = "Ask ann@example.org"
    frame = planted.corpus(300).replace({"native": {"Water 1": private}})
    study = mapped(write, frame, RIGHT | {private: "Noise", "Trees 1": "Trees|Waste", "Roads 1": ""}, planted.JUDGE)
    study.report(bundle="bundle", texts=False)

    assert pd.read_csv("bundle/tables/mapping.csv")["suspect"].notna().sum() == 3
    assert not [path for path in Path("bundle").rglob("*.*") if b"ann@" in path.read_bytes().replace(b"\0", b"")]
    ours, theirs = (
        sorted((line.group, line.class_, line.rows, line.agree or 0, line.suspect) for line in check.categories)
        for check in (check_mapping(study._workspace), check_mapping(casekit.load("bundle/corpus.yaml")._workspace))
    )
    assert ours == theirs


def test_a_corpus_without_categories_is_told_how_to_get_a_mapping():
    with pytest.raises(casekit.InputError, match="map --to"):
        check_mapping(casekit.from_frame(planted.corpus(50), **planted.PLAIN)._workspace)
