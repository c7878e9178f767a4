"""Slots in the texts that hold the recorded label, such as "[Email] …" or a form's "Category: Email"."""

import re
from collections import Counter
from collections.abc import Callable, Collection, Iterator, Sequence
from typing import NamedTuple

from casekit.corpus.corpus import Corpus
from casekit.tables.names import fold

LABEL = "{label}"
_LEAST_TEXTS = 5
_AGREEING = 0.7  # of the texts whose slot names a class, this share must name their own; the rest were refiled
# A tag or a named field is no way of writing. But people do start with their topic, as in "Pothole - Main St", so
# such a slot must be in far more of the texts.
_MARKED_SHARE = 0.03
_UNMARKED_SHARE = 0.3
_ONLY_CLASSES = 0.9  # if this share of a slot's contents are classes, it is emptied whatever it holds
_SHORT_NAME = r"[^\s\].;,|]+(?: [^\s\].;,|]+){0,2}"  # anything longer is somebody's own words
_FIELD = r"(?:^|(?<=[.;,|\[(] )|(?<=[\[(]))[ \t*_#>-]*(\w[\w /?]{0,40}?)[*_]*[ \t]*(?:[:=]|:?[*_]*\r?\n\s*)[*_ \t]*"


class _Slot(NamedTuple):
    """`pattern` matches it with a class's name in it, and `anything` whatever it holds. `also` goes with it."""

    pattern: str
    least_share: float
    anything: str | None = None
    also: str | None = None


_SLOTS = [
    _Slot(r"\[ *{label} *\]:?", _MARKED_SHARE, rf"\A\[{_SHORT_NAME}\]:?"),
    _Slot(r"\[[xX✓]\] *{label}", _MARKED_SHARE, also=r"\[ \] *{label}"),  # the boxes left empty would tell too
    _Slot(r"【{label}】", _MARKED_SHARE),
    _Slot(r"[{<]+ *{label} *[}>]+:?", _MARKED_SHARE),
    _Slot(r"(?<!\w)#{label}(?!\w)", _MARKED_SHARE),
    _Slot(r"\A\({label}\):?", _MARKED_SHARE),
    _Slot(r"\({label}\)", _UNMARKED_SHARE),
    _Slot(r"^[ \t*_#-]*{label}[ \t\r*_]*$", _UNMARKED_SHARE),
    _Slot(r"^{label} *(?::|[-–—|/>]+ )", _UNMARKED_SHARE),
    _Slot(r" [-–—|/]+ *{label}[ \r]*$", _UNMARKED_SHARE),
]


class LabelNames:
    """Every way in which a corpus's labels are spelt, for use in regular expressions."""

    def __init__(self, corpus: Corpus) -> None:
        rubric = corpus.rubric
        spellings = [spelling for item in rubric.classes for spelling in (item.name, item.short_name, item.parent)]
        spellings += [*rubric.mapping, *corpus.labels.written.categories, *corpus.config.exclude]
        spellings += corpus.texts["native"].unique().tolist() if "native" in corpus.texts else []
        names = sorted(
            filter(None, {" ".join(name.replace("_", " ").split()) for name in spellings}),
            key=lambda name: (-len(name), name),
        )
        one = "(?i:" + "|".join("[ _]+".join(map(re.escape, name.split())) for name in names) + ")"
        self._several = rf"(?:{one}(?: *[,;|/>+&] *{one})*)"

    def compiled(self, pattern: str) -> re.Pattern[str]:
        return re.compile(pattern.replace(LABEL, self._several), re.MULTILINE)


def leak_patterns(texts: Sequence[str], labels: Sequence[Collection[str]], names: LabelNames) -> list[str]:
    """`labels` has the spellings of each text's own labels."""
    own = [[fold(label) for label in spellings] for spellings in labels]
    # Most corpora are ruled out here, which spares matching thousands of names.
    mentioning = [
        text for text, spellings in zip(texts, own, strict=True) if any(map(fold(text).__contains__, spellings))
    ]
    if len(mentioning) < max(_LEAST_TEXTS, _MARKED_SHARE * len(texts)):
        return []

    patterns = []
    for slot in [*_fields(mentioning, names), *_SLOTS, *_stock_lines(mentioning, names)]:
        expression = names.compiled(slot.pattern)
        search = expression.search
        if sum(map(bool, map(search, mentioning))) < max(_LEAST_TEXTS, slot.least_share * len(texts)):
            continue
        filled = [
            (fold(match[0]), spellings) for text, spellings in zip(texts, own, strict=True) if (match := search(text))
        ]
        agreeing = [spellings[0] for content, spellings in filled if any(label in content for label in spellings)]
        if len(agreeing) >= _AGREEING * len(filled) and len(set(agreeing)) > 1:
            emptied = [slot.anything] if slot.anything and _holds_only_classes(slot.anything, search, texts) else []
            patterns += [*emptied, slot.pattern, *filter(None, [slot.also])]
            texts, mentioning = ([expression.sub("", text) for text in each] for each in (texts, mentioning))
    return patterns


def _fields(texts: Sequence[str], names: LabelNames) -> Iterator[_Slot]:
    """The commonest names of fields that have a class as their whole value."""
    ending = r"[*_]*[ \t\r]*(?:$|[.;,|\])]|(?=[-–—] ))"
    field = names.compiled(_FIELD + LABEL + ending)
    for name, _ in Counter(match[1].strip() for text in texts for match in field.finditer(text)).most_common(3):
        start = rf"(?:#+ |[\[(*_]*)\b{_generalised(name)}[*_]* *(?:[:=]|:?[*_]*\r?\n\s*)[*_ \t]*"
        yield _Slot(start + LABEL + ending, _MARKED_SHARE, rf"^{start}{_SHORT_NAME}[ \r]*$")


def _stock_lines(texts: Sequence[str], names: LabelNames) -> Iterator[_Slot]:
    """Lines beside the message that differ only in a class and in numbers, such as a subject "Rent enquiry #12"."""
    label = names.compiled(rf"\b{LABEL}\b")
    frames = Counter[str]()
    for lines in (text.strip().splitlines() for text in texts):
        for line in lines if len(lines) > 1 else ():
            if len(around := label.split(line.strip())) == 2:
                frames[LABEL.join(map(_generalised, around))] += 1
    return (_Slot(rf"^ *{frame}[ \r]*$", _UNMARKED_SHARE) for frame, _ in frames.most_common(3))


def _generalised(text: str) -> str:
    """An expression for the text with any numbers, addresses and links. It goes in corpus.yaml, which is shared."""
    literals = re.split(r"\S*(?:@|://)\S*", text)
    return r"\S+".join(re.sub(r"\d+", r"\\d+", re.escape(part)).replace("\\ ", " ") for part in literals)


def _holds_only_classes(anything: str, search: Callable[[str], object], texts: Sequence[str]) -> bool:
    contents = [match[0] for text in texts if (match := re.search(anything, text, re.MULTILINE))]
    return len(contents) >= _LEAST_TEXTS and sum(map(bool, map(search, contents))) >= _ONLY_CLASSES * len(contents)
