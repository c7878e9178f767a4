"""The commented corpus.yaml that `casekit init` writes."""

import yaml

from casekit.corpus.propose import Proposal


def _scalar(text: str) -> str:
    """Quoted wherever any YAML reader could take it for something else."""
    plain = yaml.safe_dump([text], default_flow_style=True, allow_unicode=True, width=10**9).strip()[1:-1]
    return plain if "\n" not in plain else _scalar(" ".join(text.split()))


def starter_yaml(found: Proposal, data: str) -> str:
    lines = ["# Written by `casekit init`. Paths are relative to this file."]
    if found.adapter:
        lines += [f"adapter: {found.adapter}  # it brings its own rubric", "options:", f"  path: {_scalar(data)}"]
    else:
        lines += [f"data: {_scalar(data)}", "columns:  # text, label, id, group, native, split, time"]
        lines += [f"  {role}: {_scalar(name)}" for role, name in found.columns.items()]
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
        for name, rows in found.classes.items():
            about = found.descriptions.get(name)
            ask = "; a bare code: describe it" if about == "" else ""
            lines.append(f"  {_scalar(name)}: {_scalar(about or '')}  # {rows:,} rows{ask}")
    if found.mapping:
        lines += ["", "# Other spellings of a class.", "mapping:"]
        lines += [f"  {_scalar(old)}: {_scalar(new)}" for old, new in found.mapping.items()]
    lines += ["", "judges:", f"  {'# ' * bool(found.recorded)}- local  # runs on this machine and needs no key"]
    lines += [f"  - {{name: {_scalar(name)}, column: {_scalar(name)}}}" for name in found.recorded]
    lines += ["  # - openai/gpt-4o-mini  # hosted: texts leave this machine, after `judge` has shown the cost"]
    if found.predictions:
        lines += ["", "# Columns with classifiers' predicted labels.", "predictions:"]
        lines += [f"  - {_scalar(name)}" for name in found.predictions]
    return "\n".join(lines) + "\n"
