"""Every result converts to JSON."""

import json

import pytest

import casekit
from tests.support import planted
from tests.support.sheets import answer


def test_every_result_is_plain_json(cli, write):
    frame = planted.corpus(90, yard=0.2, flips=0.1)
    write(frame, **planted.GROUPED)
    frame[["id"]].assign(model=frame["label"]).to_csv("model.csv", index=False)
    study = casekit.load()
    answer(study, frame, rows=40)
    methods = [
        "plan",
        "judge",
        "floors",
        "calibrate",
        "headline",
        "audit",
        "export_targets",
        "graph",
        "taxonomy",
        "fix",
    ]
    results = [getattr(study, method)() for method in methods] + [study.score(predictions=["model.csv"])]

    for result in results:
        plain = casekit.to_dict(result)
        assert json.loads(json.dumps(plain, allow_nan=False)) == plain
    assert casekit.to_dict(study.fix("out.csv")) == cli("fix", "-o", "out.csv", "--json")
    with pytest.raises(casekit.InputError, match="DataFrame"):
        casekit.to_dict(study.rows())
