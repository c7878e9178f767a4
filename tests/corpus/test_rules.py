"""Rules that turn a native category into a class."""

import pandas as pd

import casekit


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
