"""The files of a corpus in which some classes are merged."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from casekit.corpus.classes import Class, qualified
from casekit.corpus.corpus import Corpus
from casekit.corpus.mapping_file import names_a_table
from casekit.corpus.relocation import relocated
from casekit.corpus.rubric import Rubric


def merged_files(
    corpus: Corpus, new_names: Mapping[str, str], settings: dict[str, Any], folder: Path, to: Path
) -> dict[str, Any]:
    """The contents of rubric.yaml, mapping.yaml and a corpus.yaml that runs them from the folder `to`."""
    rubric = corpus.rubric
    mapping = {name: new_names.get(name, name) for name in rubric.names}
    merged = merged_rubric(rubric, list(mapping.values()))
    aliases = [*rubric.aliases, *(item.code for item in rubric.classes if item.code)]
    aliases += [qualified(item.parent, item.short_name) for item in rubric.classes if item.name != item.short_name]
    mapping |= {alias: mapping[rubric.names[rubric.find(alias)]] for alias in aliases}

    kept = {key: value for key, value in settings.items() if key not in ("classes", "domain", "renamed", "pred_probs")}
    kept = relocated(kept, corpus.inputs, folder, to)
    # Only a codebook's invalid codes are a finding, and the merged rubric is none.
    if corpus.invalid_codes:
        kept["missing"] = [*corpus.config.missing, *corpus.invalid_codes]
    if names_a_table(corpus.config.mapping):  # it goes on naming the old classes, which the rubric leads to the new
        return {"rubric.yaml": merged | {"mapping": mapping}, "corpus.yaml": kept | {"rubric": "rubric.yaml"}}
    return {
        "rubric.yaml": merged,
        "mapping.yaml": mapping,
        "corpus.yaml": kept | {"rubric": "rubric.yaml", "mapping": "mapping.yaml"},
    }


def merged_rubric(rubric: Rubric, new_names: Sequence[str]) -> dict[str, Any]:
    """The settings of a coarser rubric, in which each class goes by its entry in `new_names`."""
    members_by_name: dict[str, list[Class]] = {}
    for name, item in zip(new_names, rubric.classes, strict=True):
        members_by_name.setdefault(name, []).append(item)
    classes: dict[str, Any] = {}
    for name, members in members_by_name.items():
        description = "; ".join(item.description or item.words for item in members)
        parent = members[0].parent if len({item.parent for item in members}) == 1 else ""
        examples = [example for item in members for example in item.examples]
        whole = Class(name=name, parent=parent, description=description, examples=examples)
        settings = (members[0] if len(members) == 1 else whole).model_dump(exclude={"name"}, exclude_defaults=True)
        classes[name] = settings.get("description", "") if set(settings) <= {"description"} else settings
    return rubric.model_dump(include={"domain", "local"}, exclude_defaults=True) | {"classes": classes}
