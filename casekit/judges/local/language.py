"""Noticing that a corpus is not in English."""

from collections import Counter
from collections.abc import Sequence

ENGLISH = "en"
_TEXTS, _CHARS = 400, 300  # only the openings of the first texts are read
# A short text is often taken for another language, so texts are weighted by length. From the first share on, the
# multilingual model reads them all, since the English ones would flag the foreign texts. From the second, English is
# no longer the corpus's language.
_MIXED_SHARE, _FOREIGN_SHARE = 0.05, 2 / 3
_ENGLISH_AT_MOST = 0.001  # the chance of English, for a text that is surely foreign


def language_of(texts: Sequence[str]) -> str:
    """The ISO 639 code of the commonest language besides English, if enough of the texts are surely foreign.

    Beside much English, it comes after `en+`.
    """
    from py3langid.langid import MODEL_FILE, LanguageIdentifier

    identifier = LanguageIdentifier.from_model_file(MODEL_FILE, norm_probs=True)
    openings = [text[:_CHARS].lower() for text in texts[:_TEXTS]]
    foreign_bytes: Counter[str] = Counter()
    for text in openings:
        chances = dict(identifier.rank(text))
        if chances[ENGLISH] < _ENGLISH_AT_MOST:
            foreign_bytes[max(chances, key=chances.__getitem__)] += len(text.encode())
    language, size = (foreign_bytes.most_common(1) or [(ENGLISH, 0)])[0]
    all_bytes = sum(len(text.encode()) for text in openings)
    if foreign_bytes.total() > _FOREIGN_SHARE * all_bytes:
        return language
    return (
        f"{ENGLISH}+{language}" if size > _MIXED_SHARE * all_bytes or 3 * foreign_bytes.total() > all_bytes else ENGLISH
    )
