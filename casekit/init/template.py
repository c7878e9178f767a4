"""The commented corpus.yaml that `casekit init` writes."""

import json

import yaml

from casekit.corpus.rubric import Class
from casekit.init.propose import Entry, Proposal
from casekit.judges.hosted.settings import RECOMMENDED


def _scalar(text: str) -> str:
    """Quoted wherever any YAML reader could take it for something else."""
    plain = yaml.safe_dump([text], default_flow_style=True, allow_unicode=True, width=10**9).strip()[1:-1]
    return plain if "\n" not in plain else _scalar(" ".join(text.split()))


def _one_or_list(texts: list[str]) -> str:
    return _scalar(texts[0]) if len(texts) == 1 else f"[{', '.join(map(_scalar, texts))}]"


def class_line(name: str, entry: Entry) -> str:
    about = _scalar(entry.description)
    if entry.code:
        about = f"{{code: {_scalar(entry.code)}, description: {about}}}"
    ask = "; a bare code: describe it" if Class(name=name[:500], description=entry.description).bare else ""
    return f"{_scalar(name)}: {about}  # {entry.rows:,} rows{ask}"


def starter_yaml(found: Proposal, data: list[str]) -> str:
    lines = ["# Written by `casekit init`. Paths are relative to this file."]
    if found.adapter:
        lines += [f"adapter: {found.adapter}  # it brings its own rubric", "options:", f"  path: {_scalar(data[0])}"]
    else:
        lines += [f"data: {_one_or_list(data)}"]
        if found.format:
            lines += ["format:  # as detected; correct it if texts or columns look wrong"]
            lines += [f"  {key}: {json.dumps(value, ensure_ascii=False)}" for key, value in found.format.items()]
        lines += ["columns:  # text, label, parent, id, group, native, split, time"]
        lines += [f"  text: {_one_or_list(found.roles.text)}"]
        columns = sorted(found.roles.columns.items(), key=lambda item: item[0] != "label")
        lines += [f"  {role}: {_scalar(name)}" for role, name in columns]
    if found.separator:
        lines += [f'separator: "{found.separator}"  # between the labels of a row that has several']
    if found.exclude:
        lines += [
            "",
            "# Catch-all labels, which no text can support. Their rows are left out, and counted.",
            "exclude:",
        ]
        lines += [f"  - {_scalar(name)}  # {rows:,} rows" for name, rows in found.exclude.items()]
    if found.rules:
        lines += ["", "# The first rule that matches a category gives its class. Put your own first, as in"]
        lines += ["#   - {class: CLASS, any: [word, two words]}", "rules:", f"  - {_scalar(found.rules)}"]
    if found.rubric:
        lines += ["", f"rubric: {_scalar(found.rubric)}"]
    elif found.classes:
        lines += ["", "# One sentence on what the texts are, for hosted judges.", 'domain: ""']
        lines += [
            "",
            "# Descriptions are optional, but a few phrases with commas between make judges better.",
            "classes:",
        ]
        lines += [f"  {class_line(name, entry)}" for name, entry in found.classes.items()]
    if found.mapping:
        lines += ["", "# Other spellings of a class.", "mapping:"]
        lines += [f"  {_scalar(old)}: {_scalar(new)}" for old, new in found.mapping.items()]
    lines += ["", "judges:", f"  {'# ' * bool(found.recorded)}- local  # runs on this machine and needs no key"]
    lines += [f"  - {{name: {_scalar(name)}, column: {_scalar(name)}}}" for name in found.recorded]
    lines += ["  # Hosted: texts leave this machine, after `judge` has shown the cost."]
    lines += [f"  # - {model}" for model in RECOMMENDED]
    if found.predictions:
        lines += ["", "# Columns with classifiers' predicted labels.", "predictions:"]
        lines += [f"  - {_scalar(name)}" for name in found.predictions]
    return "\n".join(lines) + "\n"
