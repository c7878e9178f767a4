"""Five corpora on which three real models answered, beside a reference that none of the three had a part in."""

from pathlib import Path

import casekit
from benchmarks.corpora import Referenced

_SMALL_MODELS = ["gpt-4.1-mini-2025-04-14", "claude-3-5-haiku-20241022", "gemini-2.0-flash-lite-001"]
JUDGES = {
    "uk-acts": _SMALL_MODELS,
    "danish-bills": _SMALL_MODELS,
    "dutch-stances": ["gpt-4.1-0shot", "o3-0shot", "o4-mini-0shot"],
    "cebab": ["gemini_flash", "gpt-4o-mini", "llama-31"],
    "Honolulu": ["openai", "gemini", "deepseek"],
}
_OTHER_VENDORS = ["mistral", "cohere"]


def with_panel(name: str, data: Path, judges: list[str] | None = None) -> Referenced:
    """The reference is people's `gold`. For Honolulu, it is every class that either of two other vendors accepts."""
    judges = JUDGES[name] if judges is None else judges
    if name == "Honolulu":
        frame = casekit.read_table(data / "honolulu/requests.csv")
        sets = frame[_OTHER_VENDORS].agg("|".join, axis=1).str.split("|")
        reference = [list(dict.fromkeys(filter(None, names))) for names in sets]
        settings = {"rubric": "mc311"}
    else:
        frame = casekit.read_table(data / f"panels/{name}.csv")
        reference = [[gold] for gold in frame["gold"]]
        settings = {"classes": sorted({*frame["label"], *frame["gold"]})}
    settings["judges"] = ["local", *({"name": judge, "column": judge} for judge in judges)]
    return Referenced(f"{name}-panel", frame[["text", "label", *judges]].assign(reference=reference), settings)
