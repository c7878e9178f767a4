"""The commented corpus.yaml that `casekit init` writes."""

import json
from typing import Any

import yaml

from casekit.corpus.classes import Class
from casekit.corpus.cleaning.stripping import Stripper, sample_rows
from casekit.corpus.config import Strip
from casekit.corpus.corpus import Corpus
from casekit.corpus.masking import mask
from casekit.init.propose import Entry, Proposal
from casekit.judges.hosted.settings import HOW_CHOSEN, RECOMMENDED

_EXAMPLE_CHARS = 120  # from each end


def _scalar(text: str) -> str:
    """Quoted wherever any YAML reader could take it for something else."""
    plain = yaml.safe_dump([text], default_flow_style=True, allow_unicode=True, width=10**9).strip()[1:-1]
    return plain if "\n" not in plain else _scalar(" ".join(text.split()))


def _one_or_list(texts: list[str]) -> str:
    return _scalar(texts[0]) if len(texts) == 1 else f"[{', '.join(map(_scalar, texts))}]"


def _in_flow(value: Any) -> str:
    if isinstance(value, dict):
        return "{" + ", ".join(f"{key}: {_in_flow(item)}" for key, item in value.items()) + "}"
    is_plain = isinstance(value, str) and value.isprintable()
    return _scalar(value) if is_plain else json.dumps(value, ensure_ascii=False)


def class_line(name: str, entry: Entry) -> str:
    value = _scalar(entry.description)
    if entry.code:
        value = f"{{code: {_scalar(entry.code)}, description: {value}}}"
    reminder = "; a bare code: describe it" if Class(name=name[:500], description=entry.description).bare else ""
    return f"{_scalar(name)}: {value}  # {entry.rows:,} rows{reminder}"


def starter_yaml(proposal: Proposal, data: list[str]) -> str:
    lines = ["# Written by `casekit init`. Paths are relative to this file."]
    lines += _data_lines(proposal, data) + _class_lines(proposal) + _judge_lines(proposal)
    return "\n".join(lines) + "\n"


def strip_yaml(corpus: Corpus, patterns: list[str]) -> str:
    """The `strip` key, after an example of what it does."""
    lines = ["", "# What is taken out of texts before they are judged. `fix` keeps your texts as they are."]
    if not patterns:
        return "\n".join([*lines, "strip: {}  # the texts were not found to hold their own label", ""])
    rows = sample_rows(corpus)[:200]
    before = corpus.texts["text"].iloc[rows]
    after = Stripper(corpus, Strip(patterns=patterns)).texts(rows)
    example = int((before != after).argmax())
    for when, texts in (("Before", before), ("After", after)):
        lines += [f"#   {when}: {_in_a_line(mask(texts.iloc[[example]]).iloc[0])}"]
    lines += ["strip:"]
    lines += ["  patterns:  # where texts hold their own label; regular expressions, in which {label} is any class"]
    lines += [f"    - {_scalar(pattern)}" for pattern in patterns]
    return "\n".join([*lines, ""])


def _in_a_line(text: str) -> str:
    line = "".join(filter(str.isprintable, " ".join(text.split())))
    return line if len(line) <= 2 * _EXAMPLE_CHARS else f"{line[:_EXAMPLE_CHARS]} … {line[-_EXAMPLE_CHARS:]}"


def _data_lines(proposal: Proposal, data: list[str]) -> list[str]:
    lines = []
    if proposal.adapter:
        lines += [
            f"adapter: {proposal.adapter}  # it brings its own classes",
            "options:",
            f"  path: {_scalar(data[0])}",
        ]
    elif proposal.exports:
        lines += ["data:  # give the files of one institution the same group"]
        for name, export in zip(data, proposal.exports, strict=True):
            lines += [f"  - file: {_scalar(name)}"]
            lines += [f"    {key}: {_in_flow(value)}" for key, value in export.entry.items()]
    else:
        lines += [f"data: {_one_or_list(data)}"]
        if formats := proposal.format | ({"dates": proposal.dates} if proposal.dates else {}):
            lines += ["format:  # as detected; correct it if texts, columns or dates look wrong"]
            lines += [f"  {key}: {json.dumps(value, ensure_ascii=False)}" for key, value in formats.items()]
        lines += ["columns:  # text, label, parent, id, ticket, group, native, split, time, weight, coder"]
        lines += [f"  text: {_one_or_list(proposal.roles.text)}"]
        columns = sorted(proposal.roles.columns.items(), key=lambda item: item[0] != "label")
        lines += [f"  {role}: {_one_or_list(names)}" for role, names in proposal.roles.across.items()]
        lines += [
            f"  {role}: {_scalar(name)}" for role, name in columns if role != "label" or not proposal.roles.across
        ]
        if follows := proposal.roles.follows:
            lines += [f"  follows: [{', '.join(map(_scalar, follows))}]  # `fix` changes these with the label"]
    if proposal.separator:
        lines += [f'separator: "{proposal.separator}"  # between the labels of a row that has several']
    return lines


def _class_lines(proposal: Proposal) -> list[str]:
    lines = []
    if proposal.exclude:
        lines += [
            "",
            "# Catch-all labels, which no text can support. Their rows are left out, and counted.",
            "exclude:",
        ]
        lines += [f"  - {_scalar(name)}  # {rows:,} rows" for name, rows in proposal.exclude.items()]
    if proposal.missing:
        lines += ["", "# Values that stand for no label. Their rows are left out, and counted.", "missing:"]
        lines += [f"  - {_scalar(name)}  # {rows:,} rows" for name, rows in proposal.missing.items()]
    if proposal.rules:
        lines += ["", "# The first rule that matches a category gives its class. Put your own first, as in"]
        lines += ["#   - {class: CLASS, any: [word, two words]}", "rules:", f"  - {_scalar(proposal.rules)}"]
    domain = ["", "# One sentence on what the texts are, for hosted judges.", 'domain: ""']
    if proposal.codebook:
        lines += [*domain, "", "rubric:  # the codebook, and its columns as guessed: code, name, description, parent"]
        keys = {"file": str(proposal.rubric)} | proposal.codebook
        lines += [f"  {key}: {_scalar(value)}" for key, value in keys.items()]
    elif proposal.rubric:
        lines += ["", f"rubric: {_scalar(proposal.rubric)}"]
    elif proposal.classes:
        lines += domain
        lines += [
            "",
            "# Descriptions are optional, but a few phrases with commas between make judges better.",
            "classes:",
        ]
        lines += [f"  {class_line(name, entry)}" for name, entry in proposal.classes.items()]
    if proposal.mapping:
        lines += ["", "# Other spellings of a class.", "mapping:"]
        lines += [f"  {_scalar(old)}: {_scalar(new)}" for old, new in proposal.mapping.items()]
    return lines


def _judge_lines(proposal: Proposal) -> list[str]:
    local = "# - local" if proposal.others.recorded else "- local"
    lines = ["", "judges:", f"  {local}  # runs on this machine and needs no key"]
    lines += [f"  - {{name: {_scalar(name)}, column: {_scalar(name)}}}" for name in proposal.others.recorded]
    lines += ["  # Hosted: texts leave this machine, after `judge` has shown the cost.", f"  # {HOW_CHOSEN}"]
    lines += [f"  # - {model}" for model in RECOMMENDED]
    if proposal.others.predictions:
        lines += ["", "# Columns with classifiers' predicted labels.", "predictions:"]
        lines += [f"  - {_scalar(name)}" for name in proposal.others.predictions]
    return lines
