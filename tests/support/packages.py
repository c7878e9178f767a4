"""Code as strangers would ship it."""

from pathlib import Path

# A plug-in judge that matches the words of each description. It leaves a trace of its import and of each call.
KEYWORDS = """
import json
open("imported", "w").close()

def judge(texts, classes, options):
    with open("calls.jsonl", "a") as file:
        print(json.dumps([texts, options]), file=file)
    return [answer(text, classes) for text in texts]

def answer(text, classes):
    return [name for name, words in classes.items() if set(words.split(", ")) & set(text.split())]
"""


def install(monkeypatch, name, code, group="casekit.adapters", target="", version=1):
    """What pip would leave: a module, and an entry point that names it."""
    info = Path(f"site/{name}-1.dist-info")
    info.mkdir(parents=True, exist_ok=True)
    (info / "METADATA").write_text(f"Name: {name}\nVersion: {version}\n")
    (info / "entry_points.txt").write_text(f"[{group}]\n{name} = {name}{target}\n")
    Path(f"site/{name}.py").write_text(code)
    monkeypatch.syspath_prepend(Path("site").resolve())
