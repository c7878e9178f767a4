"""Finding what to strip from a corpus's texts, and stripping it."""

import json
from collections.abc import Callable
from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow as pa

from casekit.corpus.cleaning.leaks import LABEL, LabelNames, leak_patterns
from casekit.corpus.cleaning.mail import is_mail, newest_message
from casekit.corpus.cleaning.shared_lines import shared_lines, without_lines
from casekit.corpus.cleaning.substance import says_nothing
from casekit.corpus.config import Strip
from casekit.corpus.corpus import Corpus
from casekit.corpus.keys import keys_of
from casekit.corpus.masking import MASKINGS, mask
from casekit.corpus.text import join_parts
from casekit.errors import InputError, listed

_SAMPLE = 1000  # texts: enough to see what a few in a hundred have
_CHARS = 10_000  # of each that are looked at
_MAIL_SHARE = 0.02
_LEAST_MAILS = 3
ONLY_THE_LABEL = "say nothing but their label"


class Stripper:
    def __init__(self, corpus: Corpus, strip: Strip) -> None:
        self._corpus = corpus
        self._strip = strip
        self._names = LabelNames(corpus) if strip.patterns else None
        self._patterns = [self._names.compiled(pattern) for pattern in strip.patterns] if self._names else []
        self._lines = {" ".join(line.split()) for line in strip.lines}

    def texts(self, rows: np.ndarray | slice) -> pd.Series:
        return self.texts_of(self._corpus.parts.iloc[rows])

    def texts_of(self, parts: pd.DataFrame) -> pd.Series:
        """Where nothing would be left of one, only the patterns go, or else nothing."""
        texts = self._joined(parts, self.part)
        for fallback in (self._without_patterns, str):
            if (empty := texts.str.strip(" \t\r\n.,:;-") == "").any():
                texts = texts.mask(empty, self._joined(parts[empty], fallback))
        return texts

    def part(self, text: str) -> str:
        text = self._without_patterns(text)
        if self._strip.quotes and "\n" in text:
            return newest_message(text, self._without_lines)
        return self._without_lines(text)

    def whole(self, row: int, blind: bool) -> str:
        """The text with nothing stripped; or, for a `blind` reader, with nothing that gives its label away."""
        parts = self._corpus.parts.iloc[[row]]
        if not blind or not self._names:
            return self._joined(parts, str).iloc[0]
        return self._names.compiled(rf"\b{LABEL}\b").sub("…", self._joined(parts, self._without_patterns).iloc[0])

    def leaks(self, row: int) -> bool:
        """Whether a pattern takes a class's name out of the row's text."""
        removed = [
            match[0] for part in self._corpus.parts.iloc[row] for p in self._patterns for match in p.finditer(part)
        ]
        return bool(self._names and self._names.compiled(LABEL).search("\n".join(removed)))

    def emptied(self) -> np.ndarray:
        """Marks the audited rows that say nothing once their label is taken out, such as "Dead animal - 1 Oak St"."""
        emptied = np.zeros(len(self._corpus), dtype=bool)
        if self._patterns:
            left = self._cleaned(self._corpus.parts.iloc[: len(emptied)], self._without_patterns)
            for row in np.flatnonzero(left.map(says_nothing).all(axis=1)).tolist():
                emptied[row] = self.leaks(row)
        return emptied

    def _without_patterns(self, text: str) -> str:
        for pattern in self._patterns:
            text = pattern.sub("", text)
        return text.strip()

    def _without_lines(self, text: str) -> str:
        return without_lines(text, self._lines) if self._lines else text

    def _joined(self, parts: pd.DataFrame, clean: Callable[[str], str]) -> pd.Series:
        return join_parts(self._cleaned(parts, clean), list(parts.columns))

    def _cleaned(self, parts: pd.DataFrame, clean: Callable[[str], str]) -> pd.DataFrame:
        cleaned = {}
        for name, column in parts.items():
            codes, distinct = pd.factorize(column)
            cleaned[name] = pd.array([*map(clean, distinct)], dtype="str").take(codes)
        return pd.DataFrame(cleaned, index=parts.index)


def cleaned(corpus: Corpus, found: Strip) -> Corpus:
    """With the texts that judges, reviewers and learners get, and their gists.

    Of what was `found`, only leaked labels leave the texts, and only if corpus.yaml has no `strip`. Quoted mail and
    shared lines may be the complaint itself, so they leave just the gists, unless corpus.yaml names them.
    """
    strip = Strip(patterns=found.patterns) if corpus.config.strip is None else corpus.config.strip
    gist_strip = strip if strip.quotes or strip.lines else found.model_copy(update={"patterns": strip.patterns})
    if not gist_strip and not corpus.config.mask:
        return corpus

    inputs = corpus.content, strip, gist_strip, corpus.config.mask
    arrays = corpus.cache.arrays("clean texts", inputs, lambda: _clean_texts(corpus, strip, gist_strip))
    emptied = arrays["emptied"]
    if emptied.any() and emptied.all():
        raise InputError(
            f"No row is left to audit: the texts in {listed(corpus.config.columns.text)} hold their own label and say "
            "nothing else. Name the right column under `columns.text`, or with `casekit init --text`."
        )
    texts = pa.ipc.open_stream(arrays["texts"].data).read_all().to_pandas()
    corpus = replace(corpus, texts=corpus.texts.assign(**texts), strip=strip, gist_strip=gist_strip)
    return corpus.without_rows(emptied, ONLY_THE_LABEL) if emptied.any() else corpus


def clean_new_texts(corpus: Corpus, parts: pd.DataFrame) -> tuple[pd.Series, pd.Series]:
    """The texts and gists that rows with these `parts` would have in the cleaned corpus."""
    texts = _text_and_gist(corpus, parts, join_parts(parts, list(parts)), corpus.strip, corpus.gist_strip)
    return texts["text"], texts.get("gist", texts["text"])


def _text_and_gist(
    corpus: Corpus, parts: pd.DataFrame, joined: pd.Series, strip: Strip, gist_strip: Strip
) -> dict[str, pd.Series]:
    texts = {"text": Stripper(corpus, strip).texts_of(parts) if strip else joined}
    if gist_strip != strip:
        gists = Stripper(corpus, gist_strip).texts_of(parts)
        texts["gist"] = gists.mask(gists.map(says_nothing).astype(bool), texts["text"])
    return {name: mask(column) for name, column in texts.items()} if corpus.config.mask else texts


def _clean_texts(corpus: Corpus, strip: Strip, gist_strip: Strip) -> dict[str, np.ndarray]:
    texts = _text_and_gist(corpus, corpus.parts, corpus.texts["text"], strip, gist_strip)
    if not strip and not corpus.config.mask:
        del texts["text"]
    table = pa.Table.from_pandas(pd.DataFrame(texts))
    stream = pa.BufferOutputStream()
    with pa.ipc.new_stream(stream, table.schema) as writer:
        writer.write_table(table)
    return {"texts": np.frombuffer(stream.getvalue(), np.uint8), "emptied": Stripper(corpus, strip).emptied()}


def find_strip(corpus: Corpus) -> Strip:
    found = corpus.cache.text("strip", corpus.content, lambda: _find_strip(corpus).model_dump_json())
    return Strip.model_validate_json(found)


def _find_strip(corpus: Corpus) -> Strip:
    """Each step looks at the texts as the steps before it leave them."""
    rows = sample_rows(corpus)
    parts = corpus.parts.iloc[rows].map(lambda text: text[:_CHARS])
    mails = parts.map(is_mail).any(axis=1).sum()
    strip = Strip(
        patterns=find_leaks(corpus, Strip()), quotes=bool(mails >= max(_LEAST_MAILS, _MAIL_SHARE * len(rows)))
    )
    messages = list(dict.fromkeys(map("\n".join, parts.map(Stripper(corpus, strip).part).to_numpy())))
    return strip.model_copy(update={"lines": shared_lines(messages)})


def shown_forms(corpus: Corpus, rows: np.ndarray) -> tuple[set[int], set[int]]:
    """Keys of the forms in which a reviewer may have seen these texts, with no less in them than they have today.

    The first set has those with nothing stripped, and the second all.
    """

    def keys(strip: Strip) -> set[int]:
        texts = Stripper(corpus, strip).texts(rows)
        forms = [texts, *(masking(texts) for masking in MASKINGS)]
        return {key for form in forms for key in keys_of(form).tolist()}

    today = corpus.strip
    whole = keys(Strip())
    lesser = [today.model_copy(update={"quotes": False}), today.model_copy(update={"lines": []})]
    return whole, whole.union(*map(keys, [today, Strip(patterns=today.patterns), *lesser] if today else []))


def find_leaks(corpus: Corpus, stripped: Strip) -> list[str]:
    """Patterns for the slots that hold the label, and are not yet `stripped`."""
    if not len(corpus):
        return []
    inputs = corpus.content, stripped
    return json.loads(corpus.cache.text("leaks", inputs, lambda: json.dumps(_find_leaks(corpus, stripped))))


def _find_leaks(corpus: Corpus, stripped: Strip) -> list[str]:
    rows = sample_rows(corpus)
    labels = corpus.labels
    stripper = Stripper(corpus, stripped)
    natives = corpus.texts["native"].iloc[rows].tolist() if "native" in corpus.texts else [""] * len(rows)
    written = labels.written.categories.tolist()
    spellings = []
    for row, native in zip(rows.tolist(), natives, strict=True):
        of_row = labels.of_row(row)
        names = [corpus.rubric.classes[k].short_name for k in labels.code[of_row]]
        cells = [written[k] for k in labels.written.codes[of_row]]
        spellings.append(list(filter(None, [*names, *cells, native])))
    texts = ["\n".join(stripper.part(part[:_CHARS]) for part in parts) for parts in corpus.parts.iloc[rows].to_numpy()]
    return leak_patterns(texts, spellings, LabelNames(corpus))


def sample_rows(corpus: Corpus) -> np.ndarray:
    """Distinct audited texts, the same in whatever order they come; from a large corpus, spread evenly over it.

    With no audited row, they are of those that need a class.
    """
    count = len(corpus) or len(corpus.texts)
    rows = np.arange(0, count, max(1, count // (20 * _SAMPLE)))
    return rows[np.unique(keys_of(corpus.source_texts.iloc[rows]), return_index=True)[1][:_SAMPLE]]
