"""Ordered first-match rules from a native category to a class or the excluded bucket."""

import re
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

import pandas as pd
from pydantic import Field, model_validator

from casekit.corpus.config import Names
from casekit.corpus.yamlfile import Settings, locate, read_yaml, validate
from casekit.tables.names import fold


def _words(text: str) -> str:
    """With a space on each side of every word, so that a pattern can match whole words."""
    return " " + " ".join(re.findall(r"[\w*]+", fold(text))) + " "


class Rule(Settings):
    """Fires when a category has one of `any`, all of `all` and none of `unless`.

    Phrases match whole words, singular or plural; a final `*` stands for any ending.
    """

    name: str = ""
    to: str | None = Field(default=None, alias="class")
    exclude: bool = False
    any: Names = []
    all: Names = []
    unless: Names = []

    @model_validator(mode="after")
    def _complete(self) -> "Rule":
        if bool(self.to) == self.exclude:
            raise ValueError("a rule has either `class: NAME` or `exclude: true`")
        if not self.any and not self.all:
            raise ValueError("a rule needs phrases under `any` or `all`")
        return self

    @cached_property
    def _patterns(self) -> dict[str, re.Pattern[str]]:
        phrases = {phrase: _words(phrase).rstrip() for phrase in self.any + self.all + self.unless}
        return {
            phrase: re.compile(re.escape(words.rstrip("*")) + ("" if words.endswith("*") else "(?:e?s)? "))
            for phrase, words in phrases.items()
        }

    def fires(self, words: str) -> str | None:
        """The phrases that made the rule fire, or None."""
        present = {phrase for phrase, pattern in self._patterns.items() if pattern.search(words)}
        first = [phrase for phrase in self.any if phrase in present][:1]
        if (self.any and not first) or not present.issuperset(self.all) or present.intersection(self.unless):
            return None
        return " + ".join(first + self.all)


def load_rules(items: list[Any], folder: Path, where: str) -> tuple[list[Rule], list[Path]]:
    """The rules in order, and their files. An item is a rule, a path or a built-in name."""
    rules = []
    paths = []
    for number, item in enumerate(items, 1):
        sources = [(item, f"{where}: rules.{number}", f"rule {number}")]
        if isinstance(item, str):
            paths.append(locate(item, folder, "casekit_rubrics.rules", f"{where}: rules"))
            content = read_yaml(paths[-1])
            entries = content if isinstance(content, list) else [content]
            sources = [(entry, f"{paths[-1]}: rule {i}", f"{item} rule {i}") for i, entry in enumerate(entries, 1)]
        for settings, place, name in sources:
            rule = validate(Rule, settings, place)
            rules.append(rule.model_copy(update={"name": rule.name or name}))
    return rules, paths


def first_match(rules: Sequence[Rule], category: str) -> tuple[str, str]:
    """The category's label (blank if excluded or unmatched) and the rule that fired (blank if none did)."""
    words = _words(category.replace("*", " "))
    for rule in rules:
        if phrases := rule.fires(words):
            return rule.to or "", f"{rule.name} ({phrases})"
    return "", ""


def apply_rules(rules: list[Rule], native: pd.Series) -> pd.DataFrame:
    """`first_match` for a whole column, as `label` and `rule`."""
    codes, categories = pd.factorize(native)
    by_category = pd.DataFrame(
        [first_match(rules, name) for name in categories], columns=["label", "rule"], dtype="str"
    )
    return by_category.take(codes).set_index(native.index)
