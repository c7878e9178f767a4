"""The filter that drops uninformative texts."""

import pandas as pd

import casekit


def test_the_filter_drops_tests_numbers_and_shorthand():
    texts = ["Test1", "12345 67890 11", "B/U no sticker on cart", "the cart is broken", "мусор не вывезли вчера"]
    frame = pd.DataFrame({"text": texts, "label": "A"})
    corpus = casekit.from_frame(frame, classes=["A", "B"], filter={"shorthand": ["b/u", "no sticker"]}).corpus

    assert corpus.rows["text"].tolist() == texts[3:]
    assert corpus.dropped == {"uninformative": 3}


def test_the_filter_works_in_scripts_without_spaces():
    texts = ["测试", "路灯坏了三天了", "ゴミが回収されていません", "テスト テスト テスト"]
    frame = pd.DataFrame({"text": texts, "label": "A"})
    corpus = casekit.from_frame(frame, classes=["A", "B"], filter={"shorthand": "テスト"}).corpus

    assert corpus.rows["text"].tolist() == texts[1:3]
