"""Shortlists beside the whole list, on the job advertisements: python -m benchmarks.product.shortlists DATA

A tenth of the codes are planted errors. The judge is simulated, behind the tests' mock vendor: it accepts the expert's
code if that is shown. If not, it says that nothing fits or settles for the code that starts most like it.
"""

import os
import shutil
from collections import deque
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd

from benchmarks.common import data_folder
from benchmarks.product.classifications import OUT, job_ads, study_of, with_planted
from casekit.corpus.masking import mask
from tests.support.vendor import Vendor

WAYS = {"whole list": (False, False), "shortlist": (20, False), "shortlist, settling": (20, True)}


def figures(data: Path, shortlist: int | bool, settles: bool) -> dict[str, float]:
    ads = job_ads(data).drop_duplicates("text", ignore_index=True)
    planted, wrong = with_planted(ads, within=None, seed=0)
    expert = dict(zip(mask(study_of(ads, data).corpus.rows["text"]), ads["label"], strict=True))
    rubric = study_of(ads, data).corpus.rubric

    def choose(text: str, names: list[str]) -> list[str]:
        right = expert[text]
        if not shortlist:
            return [right]
        nearest = max(names, key=lambda name: len(os.path.commonprefix([name, right])))
        return [nearest] if settles or rubric.find(nearest) == rubric.find(right) else []

    with Vendor() as vendor, TemporaryDirectory() as folder:
        shutil.copytree(OUT / ".casekit", Path(folder) / ".casekit")  # for the local judge's scores
        vendor.choose = choose
        vendor.bodies = deque(maxlen=1)  # all would take half a gigabyte
        study = study_of(planted, data, Path(folder), judges=["local", vendor.judge()], shortlist=shortlist)
        study.judge(yes=True)
        audit = study.audit()
        after = study.fix(accept="panel").frame["label"]
    changed = after != planted["label"]
    return {
        "true rate": wrong.mean(),
        "rate": audit.unsupported.rate,
        "true rate at the top": (planted["label"].str[0] != ads["label"].str[0]).mean(),
        "rate at the top": audit.by_level[0].unsupported.rate,
        "its upper bound": audit.by_level[0].unsupported.high,
        "wrong": wrong.sum(),
        "mended": (changed & (after == ads["label"])).sum(),
        "changed to another wrong code": (changed & wrong & (after != ads["label"])).sum(),
        "broken": (changed & ~wrong).sum(),
    }


if __name__ == "__main__":
    study_of(job_ads(data_folder()), data_folder()).judge()
    print(pd.DataFrame({name: figures(data_folder(), *way) for name, way in WAYS.items()}).round(3).to_string())
