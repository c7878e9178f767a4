"""The entries under `judges`, and finding the kind of judge that each is.

A kind is a subclass of `casekit.Judge` in the entry point group `casekit.judge_kinds`, under the key that selects
it: `column`, `local`, `model` and `plugin` are registered there like anyone else's.
"""

from collections.abc import Hashable, Mapping
from functools import cache
from importlib.metadata import EntryPoint, entry_points
from pathlib import Path
from typing import Any, Literal, Self

from casekit.corpus.rubric import Rubric
from casekit.corpus.yamlfile import Settings
from casekit.errors import did_you_mean, listed, quoted

GROUP = "casekit.judge_kinds"


class JudgeSettings(Settings):
    """What reading a corpus needs to know of a judge. A voter is on the panel; a proxy only ranks rows."""

    name: str
    """Its name in the output, by default the model's."""
    role: Literal["voter", "screen"] = "voter"

    @classmethod
    def is_short_form(cls, word: str) -> bool:
        """Whether this bare word under `judges` means a judge of this kind."""
        return False

    @property
    def columns(self) -> list[str]:
        """The columns of the table that it reads."""
        return []

    @property
    def opinion(self) -> Hashable:
        """Two judges with the same value would always answer alike, and so be counted twice."""
        return self.name

    def settled(self, rubric: Rubric, folder: Path) -> Self:
        """With whatever depends on the rubric, or on where corpus.yaml is, filled in."""
        return self

    def files(self) -> list[Path]:
        """The files that it reads, which are then never written over."""
        return []


@cache
def _kinds() -> dict[str, EntryPoint]:
    return {point.name: point for point in entry_points(group=GROUP)}


def judge_settings(entry: Any) -> JudgeSettings:
    """A judge from its short or long form. A bare word that is no local judge is a hosted model."""
    kinds = _kinds()
    if isinstance(entry, str):
        entry = {"local": entry.lower()} if kinds["local"].load().is_short_form(entry) else {"model": entry}
    if not isinstance(entry, Mapping):
        raise ValueError("a judge is a name, or `key: value` pairs")
    # One kind's key can be another's setting, as `model` is a recorded judge's.
    candidates = {key: kinds[key].load() for key in entry if key in kinds}
    if candidates:
        key = max(candidates, key=lambda key: len(candidates.keys() & candidates[key].model_fields.keys()))
        return candidates[key].model_validate({"name": entry[key], **entry})
    valid_keys = {setting for point in kinds.values() for setting in point.load().model_fields}
    typos = [
        f"; {quoted(key)} is unknown{did_you_mean(str(key), valid_keys)}" for key in entry if key not in valid_keys
    ]
    raise ValueError(f"a judge needs one of the keys {listed(sorted(kinds))}" + "".join(typos[:1]))
