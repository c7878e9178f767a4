"""Wrong lines planted in a mapping, and found with no key: python -m benchmarks.product.wrong_lines DATA

Scores are kept in benchmarks/product/out, so a second run is quick.
"""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

import casekit
from benchmarks.common import data_folder
from casekit.corpus.derived import Cache
from casekit.evidence.category_lines import CategoryLines
from casekit.quality.out_of_sample import unit_vectors
from casekit.stats.answers import Answers
from casekit.stats.sets import one_hot

OUT = Path(__file__).parent / "out" / "wrong_lines"
LEAST_ROWS = 20
ROUNDS = 10
REPEATS = 4

# A model-written merge of Banking77's intents. The first class with a phrase in an intent's name takes it.
_BANKING = {
    "top-ups": "top_up|topping_up",
    "exchange rates and currencies": "exchange|currenc",
    "cash withdrawals and ATMs": "cash_withdrawal|atm|cash_received|swallowed",
    "transfers": "transfer|beneficiary|receiving_money|deposit",
    "identity checks": "verify",
    "refunds": "efund",
    "virtual cards": "virtual|disposable",
    "card payments and charges": "payment|charge",
    "lost cards, PINs and security": "lost|compromised|pin|passcode",
    "getting and using a card": "card|contactless|apple_pay",
    "the account": "",
}


def gainesville(data: Path) -> tuple[pd.DataFrame, dict[str, Any]]:
    rows = casekit.read_table(data / "portals/gainesville.csv")
    release = casekit.read_table(data / "portals/native_categories.csv").query("city == 'Gainesville'")
    label = rows["request_type"].str.strip().map(release.set_index("native_category")["class"])
    frame = pd.DataFrame({"text": rows["description"], "native": rows["request_type"], "label": label})
    return frame[label.notna() & (label != "General_Admin_Other")], {"rubric": "mc311"}


def konstanz(data: Path) -> tuple[pd.DataFrame, dict[str, Any]]:
    rows = casekit.read_table(data / "konstanz/reports.csv").query("parent != 'Hinweise'")
    return _named(rows["text"], rows["label"], rows["parent"])


def msha(data: Path) -> tuple[pd.DataFrame, dict[str, Any]]:
    rows = casekit.read_table(data / "msha/injuries.csv")
    parents = casekit.read_table(data / "msha/codebook.csv").set_index("Code")["Parent"]
    return _named(rows["text"], rows["label"], rows["code"].map(parents))


def banking(data: Path) -> tuple[pd.DataFrame, dict[str, Any]]:
    rows = casekit.read_table(data / "banking77/test.csv")
    intents = rows["category"]
    label = intents.case_when([(intents.str.contains(phrases), name) for name, phrases in _BANKING.items()])
    return _named(rows["text"], intents, label)


def cfpb(data: Path) -> tuple[pd.DataFrame, dict[str, Any]]:
    """Sub-products under their commonest product. No parameter was chosen with it in view."""
    rows = casekit.read_table(data / "cfpb/complaints-2015-2020.csv")
    rows = rows[(rows["Consumer complaint narrative"] != "") & ~rows["Sub-product"].isin(["", "I do not know"])]
    product = rows.groupby("Sub-product")["Product"].transform(lambda products: products.mode()[0])
    return _named(rows["Consumer complaint narrative"], rows["Sub-product"], product)


def _named(text: pd.Series, native: pd.Series, label: pd.Series) -> tuple[pd.DataFrame, dict[str, Any]]:
    """Under classes that have only their names."""
    frame = pd.DataFrame({"text": text, "native": native, "label": label}).dropna()
    return frame, {"classes": sorted(set(frame["label"]))}


CORPORA = {"Gainesville": gainesville, "Konstanz": konstanz, "Banking77": banking, "MSHA": msha, "CFPB": cfpb}


def study_of(frame: pd.DataFrame, settings: dict[str, Any], folder: Path) -> casekit.Study:
    folder.mkdir(parents=True, exist_ok=True)
    study = casekit.from_frame(frame, folder, columns={"native": "native"}, **settings)
    study.judge()
    return study


def nearest_classes(lines: CategoryLines) -> np.ndarray:
    """For each line, the other class whose texts are on average most like its own: the hardest mistake to see."""
    corpus = lines.corpus
    vectors = unit_vectors(lines.proxy.embeddings[: len(corpus)])
    of_lines = unit_vectors(one_hot(lines.of_text[: len(corpus)], len(lines.lines)).T @ vectors)
    likeness = of_lines @ unit_vectors(corpus.recorded.T @ vectors).T
    likeness[np.arange(len(likeness)), [line.classes[0] for line in lines.lines]] = -1
    return likeness.argmax(axis=1)


def suspects_under(lines: CategoryLines, classes: np.ndarray, names: Answers | None) -> np.ndarray:
    """Marks the suspect lines, had they these classes. The local judge's reading owes nothing to the labels."""
    changed = CategoryLines(replace(lines.corpus, cache=Cache()), lines.proxy, lambda _: names)
    table = [line._replace(classes=(int(k),)) for line, k in zip(lines.lines, classes, strict=True)]
    vars(changed).update(table=(table, lines.of_text), sample=lines.sample)
    return changed.readings.log_odds > 0


def figures(study: casekit.Study, named: bool = True) -> dict[str, str]:
    """Each round makes a tenth of the lines wrong, until every large one has been so several times."""
    lines = study._workspace.evidence().category_lines
    words = [line.category.replace("_", " ").lower() for line in lines.lines]
    names = lines.read(words if named else [str(100 + 7 * number) for number in range(len(words))])
    right = np.array([line.classes[0] for line in lines.lines])
    is_large = np.array([line.rows >= LEAST_ROWS for line in lines.lines])
    classes = len(study.corpus.rubric.classes)
    alarms = suspects_under(lines, right, names)
    result = {"false alarms": f"{alarms[is_large].sum()} of {is_large.sum()}"}
    result["in smaller ones"] = f"{alarms[~is_large].sum()} of {(~is_large).sum()}"
    rng = np.random.default_rng(0)
    for kind in ("any class", "near miss"):
        found, beside = [], []
        for _ in range(REPEATS):
            by_chance = (right + rng.integers(1, classes, len(right))) % classes
            wrong = by_chance if kind == "any class" else nearest_classes(lines)
            for chosen in np.array_split(rng.permutation(np.flatnonzero(is_large)), ROUNDS):
                planted = np.isin(np.arange(len(right)), chosen)
                suspect = suspects_under(lines, np.where(planted, wrong, right), names)
                found += [*suspect[planted]]
                beside += [*suspect[is_large & ~planted]]
        result |= {f"{kind}: found": f"{np.mean(found):.1%}", f"{kind}: false": f"{np.mean(beside):.1%}"}
    return result


def main(out: Path = OUT) -> None:
    studies = {name: study_of(*read(data_folder()), out / name) for name, read in CORPORA.items()}
    rows = {name: figures(study) for name, study in studies.items()}
    rows |= {f"{name}, numbers for names": figures(study, named=False) for name, study in studies.items()}
    print(pd.DataFrame(rows).T.to_string())


if __name__ == "__main__":
    main()
