"""Noticing that a corpus is not in English."""

from collections import Counter
from collections.abc import Sequence

ENGLISH = "en"
_TEXTS, _CHARS = 400, 300  # only the openings of the first texts are read
# A short text is often taken for another language, so texts are weighted by length; and an English corpus with
# a few foreign texts is still read best by the English models.
_FOREIGN_SHARE = 1 / 3
_ENGLISH_AT_MOST = 0.001  # the chance of English, for a text that is surely foreign


def language_of(texts: Sequence[str]) -> str:
    """The ISO 639 code of the commonest language besides English, if enough of the texts are surely foreign."""
    from py3langid.langid import MODEL_FILE, LanguageIdentifier

    identifier = LanguageIdentifier.from_model_file(MODEL_FILE, norm_probs=True)
    openings = [text[:_CHARS].lower() for text in texts[:_TEXTS]]
    foreign_bytes: Counter[str] = Counter()
    for text in openings:
        chances = dict(identifier.rank(text))
        if chances[ENGLISH] < _ENGLISH_AT_MOST:
            foreign_bytes[max(chances, key=chances.__getitem__)] += len(text.encode())
    enough = foreign_bytes.total() > _FOREIGN_SHARE * sum(len(text.encode()) for text in openings)
    return foreign_bytes.most_common(1)[0][0] if enough else ENGLISH
