"""Drafted mappings against known ones: python -m benchmarks.product.mapping DATA

No rule is used. A blank or a split counts as wrong. Categories whose known class is off the list are drafted with the
rest, and counted apart.
"""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import pandas as pd
import yaml

import casekit
from benchmarks.common import data_folder
from casekit.corpus.codebook import read_codebook
from casekit.corpus.rubric import Rubric
from casekit.corpus.rules import apply_rules, load_rules
from casekit.corpus.yamlfile import built_ins

OUT = Path(__file__).parent / "out" / "mapping"
# Model-labelled, by the start of each name. The three categories that could go several ways are not here.
KONSTANZ = {
    "Parking_Vehicles": ["Abgemeldete", "Parkschein"],
    "Parks_Recreation": ["Freizeit", "Friedhof", "Oeffentliche", "Spiel", "Sport"],
    "Street_Lighting": ["Strassenlaternen"],
    "Streets_Sidewalks": ["Fusswege", "Radwege", "Strassenschaeden"],
    "Traffic_Signals_Signs": ["Ampel", "Schilder"],
    "Trees_Vegetation": ["Verkehrsbehindernder"],
    "Waste_Sanitation": ["Altglas", "Illegaler", "Muelleimer", "verschmutzte"],
    "Water_Sewer_Drainage": ["Gullideckel"],
    "": ["Hinweise"],
}


def drafted(rows: pd.DataFrame, to: str | Mapping[str, Any], **settings: Any) -> pd.DataFrame:
    """`rows` has `text` and `label`, and perhaps `group` and `parent`. Only the embeddings are kept between runs."""
    OUT.mkdir(parents=True, exist_ok=True)
    for name in ("corpus.yaml", "mapping.csv"):
        (OUT / "mapped" / name).unlink(missing_ok=True)
    rows.to_csv(OUT / "rows.csv", index=False)
    if not isinstance(to, str):
        (OUT / "classes.yaml").write_text(yaml.safe_dump(dict(to)))
        to = str(OUT / "classes.yaml")
    columns = {role: role for role in ("group", "parent") if role in rows}
    settings = settings or {"classes": [*{name.casefold(): name for name in rows["label"]}.values()]}
    study = casekit.Study({"data": "rows.csv", "columns": columns} | settings, OUT)
    return pd.DataFrame(study.map(to, OUT / "mapped").categories)


def by_name(names: pd.DataFrame) -> pd.DataFrame:
    """A corpus needs one text, which goes to a catch-all."""
    return pd.concat([names.assign(text=""), names[:1].assign(label="Other", text="Thank you for your help")])


def show(title: str, lines: pd.DataFrame, known: pd.Series) -> None:
    """`known` is in the order of `lines`: a class, "" for none, or missing."""
    has_class = known.notna() & (known != "")
    right = (lines["class"] == known)[has_class]
    blank = (lines["class"] == "")[known == ""]
    first = right[lines.index[has_class] < len(lines) / 3]
    print(
        f"{title}: {right.sum()} of {len(right)} ({right.mean():.1%}); {(~first).sum()} of the {(~right).sum()} wrong "
        f"lines are in the file's first third; {blank.sum()} of {len(blank)} without a class are blank"
    )


def cities(data: Path) -> None:
    release = pd.read_csv(data / "portals/native_categories.csv").set_axis(["group", "label", "class"], axis=1)
    release["class"] = release["class"].replace("General_Admin_Other", "")
    known = release.groupby(["group", release["label"].str.strip().str.casefold()])["class"].first()

    def released(groups: Any, names: pd.Series) -> pd.Series:
        keys = pd.DataFrame({"group": groups, "name": names.str.strip().str.casefold()})
        return pd.Series(known.reindex(pd.MultiIndex.from_frame(keys)).to_numpy())

    def for_each_name(lines: pd.DataFrame, names: pd.DataFrame) -> pd.DataFrame:
        """Spellings that differ only in case share a line, and each is counted."""
        names = names.assign(key=names["label"].str.strip().str.casefold())[["group", "key"]]
        return lines.assign(key=lines["category"].str.casefold()).merge(names)

    raw = pd.read_csv(data / "portals/gainesville.csv").dropna(subset="description")
    rows = pd.DataFrame({"text": raw["description"], "label": raw["request_type"], "group": "Gainesville"})
    lines = for_each_name(drafted(rows, "mc311"), rows.drop_duplicates("label"))
    show("Gainesville, with texts", lines, released(lines["group"], lines["category"]))

    rubric = casekit.read_yaml(built_ins("casekit_rubrics")["mc311"])["classes"]
    lines = drafted(rows, {str(name): str(about) for name, about in [*rubric.items()][::2]})
    truth = released(lines["group"], lines["category"])
    show("The same, to every second class", lines, truth.where(truth.isin([*rubric][::2]), ""))

    lines = for_each_name(drafted(by_name(release[["group", "label"]]), "mc311"), release)
    show("Seven cities, by name alone", lines, released(lines["group"], lines["category"]))

    large = rows["label"].value_counts().index[:20].to_series()
    classes = released("Gainesville", large.reset_index(drop=True)).set_axis(large)
    classes = classes[classes != ""].drop_duplicates()
    pairs = [*zip(classes.index[::2], classes.index[1::2], strict=False)]
    merged = {name: " and ".join(pair) for pair in pairs for name in pair}
    even = rows.groupby("label").head(100)
    lines = drafted(even.assign(label=even["label"].replace(merged)), "mc311").set_index("category")["class"]
    found = sum(set(lines[merged[a]].split("|")) == {classes[a], classes[b]} for a, b in pairs)
    others = lines.drop(set(merged.values())).str.contains("|", regex=False)
    print(f"Merged pairs that are split again: {found} of {len(pairs)}; others split: {others.sum()} of {len(others)}")


def konstanz(data: Path) -> None:
    lines = drafted(pd.read_csv(data / "konstanz/reports.csv")[["text", "label", "parent"]], "mc311")
    known = [
        next((name for name, starts in KONSTANZ.items() if category.startswith(tuple(starts))), None)
        for category in lines["category"]
    ]
    show("Konstanz, in German", lines, pd.Series(known))


def complaints(data: Path) -> None:
    files = ["complaints-2015-2020.csv", "complaints-2013-2025.csv"]
    raw = pd.concat([pd.read_csv(data / "cfpb" / name) for name in files])
    lines = drafted(pd.DataFrame({"text": raw["Consumer complaint narrative"], "label": raw["Product"]}), "cfpb")
    by_rule = apply_rules(load_rules(["cfpb"], data, "")[0], lines["category"])
    show("CFPB's generations of products", lines, by_rule["label"].where(by_rule["rule"] != ""))


def occupations(data: Path) -> None:
    book = Rubric(codebook=True, classes=read_codebook(data / "classifications/soc-2018-structure.xlsx", {}).entries)
    major = {
        item.short_name: book.ancestors[k][0].short_name
        for k, item in enumerate(book.classes)
        if k not in book.headings
    }
    lines = drafted(by_name(pd.DataFrame({"label": [*major]})), dict.fromkeys(major.values(), ""))
    show("SOC's occupations to its 23 major groups, by title alone", lines, lines["category"].map(major))


def main() -> None:
    data = data_folder()
    for part in (cities, konstanz, complaints, occupations):
        part(data)


if __name__ == "__main__":
    main()
