"""A sheet's way out and back."""

from itertools import islice
from pathlib import Path

import numpy as np
import pandas as pd

from casekit.corpus.corpus import Corpus
from casekit.corpus.keys import is_among, key_of
from casekit.corpus.masking import MASKINGS, mask
from casekit.corpus.stray_labels import NO_LABEL, masked_labels
from casekit.errors import IncompleteError, InputError
from casekit.evidence.evidence import Evidence
from casekit.judges.repeated_sheets import SHEET
from casekit.progress import log
from casekit.review.disputes import after_sheet
from casekit.review.items import Item, known_as
from casekit.review.lineups import LineUps
from casekit.review.queues import QUEUES
from casekit.review.queues.base import Handout
from casekit.review.queues.worst import Worst
from casekit.review.sheet_reader import Sheet, read_sheet
from casekit.review.sheet_writer import write_sheet
from casekit.store.store import Store
from casekit.store.upgrade.adoption import keys_on_old_sheets
from casekit.tables.names import fold
from casekit.tables.writing import XLSX_CHARS


def send_out(
    evidence: Evidence, store: Store, path: Path, queue: str, size: int, seed: int | None, each_group: bool
) -> int:
    """Write a sheet of a queue's first items, and return its number of texts."""
    seed = evidence.queue.design.seed if seed is None else seed
    # The worst rows come in one order whatever the seed, so the store keeps which texts each seed has taken.
    prefix = f"sheets/{queue}/{evidence.corpus.dataset_id}/"
    taken = {name: (store.get(name) or {})["texts"].tolist() for name in store.names(prefix)}
    ours = taken.pop(f"{prefix}{seed}", [])
    elsewhere = {text for texts in taken.values() for text in texts}
    labels_elsewhere = is_among(evidence.corpus.source_keys[evidence.corpus.labels.row], list(elsewhere)).sum()
    opened = QUEUES[queue](evidence, Handout(f"sheet {seed}", size + int(labels_elsewhere), seed, each_group))
    if elsewhere:
        seeds = ", ".join(name.removeprefix(prefix) for name in taken)
        log.info("Texts that went out with another --seed (%s) are left out. That seed gives them again.", seeds)
    if not (items := list(islice(opened.items(elsewhere), size))):
        raise IncompleteError("No such row is left unanswered, so there is none for a sheet.")
    write_sheet(items, opened, path)
    opened.record_assignment(items, store)
    if queue == Worst.name:
        store.put(f"{prefix}{seed}", {"texts": np.unique([*ours, *(text for item in items for text in item.texts)])})
    return sum(len(item.rows) for item in items)


def read_back(evidence: Evidence, path: Path, reviewer: str | None) -> Sheet:
    """A returned sheet that is this corpus's, with its answers under today's keys."""
    corpus = evidence.corpus
    excluded = corpus.texts["label"].iloc[corpus.needing_a_class]
    masked = masked_labels(["", *excluded], corpus.rubric)
    unmasked: dict[tuple[int, str | None], str] = {
        (text, masked[label]): label
        for text, label in zip(corpus.source_keys[corpus.needing_a_class].tolist(), excluded, strict=True)
    }
    sheet = read_sheet(path, corpus.rubric, reviewer, [*filter(None, masked), *masked.values()], corpus.catch_all_names)
    known = [corpus.source_keys, *(stratum.texts for stratum in evidence.queue.design.strata)]
    ours = np.isin(sheet.items, np.concatenate(known))
    old_keys = {} if ours.all() else keys_on_old_sheets(corpus)
    ours |= np.isin(sheet.items, list(old_keys))
    if 2 * ours.sum() <= len(ours):
        raise InputError(
            f"{path}: only {ours.sum():,} of its {len(ours):,} items are texts of this corpus, so nothing was "
            "stored. If it was drawn from another one, name that one's YAML file."
        )
    if not ours.all():
        log.warning("%s: %s of its texts are not in this corpus.", path, f"{(~ours).sum():,}")
    answers = [answer._replace(text=old_keys.get(answer.text, answer.text)) for answer in sheet.answers]
    answers = [answer._replace(label=unmasked.get((answer.text, answer.label), answer.label)) for answer in answers]
    return sheet._replace(answers=[own._replace(label="") if own.label == NO_LABEL else own for own in answers])


def take_back(evidence: Evidence, store: Store, sheet: Sheet) -> None:
    """Store a sheet's answers."""
    corpus = evidence.corpus
    # An older blind sheet has no line-ups. A class that was added while it was out is not one that was turned down.
    at_first = evidence.queue.design.strata[0].classes if evidence.queue.design else []
    shown = sorted(set(map(corpus.rubric.find, [*(at_first or corpus.rubric.names), *sheet.classes])) - {-1})
    all_classes = [corpus.rubric.names[k] for k in shown]
    lineups = LineUps(evidence)
    queue_of = {queue.letter: name for name, queue in reversed(QUEUES.items())}
    step = f"{SHEET}{store.log.people_stamp()[0]}"
    earlier = store.log.reviewers()
    reviews = []
    spelt = {fold(answer.reviewer): known_as(answer.reviewer, earlier) for answer in reversed(sheet.answers)}
    texts = [answer.text for answer in sheet.answers]
    shown_keys = _shown_keys(corpus, texts, [answer.shown for answer in sheet.answers])
    for answer, text, shown_key in zip(sheet.answers, texts, shown_keys, strict=True):
        item = Item(queue_of.get(answer.letter, "fix"), [], [text], [shown_key], all_classes)
        if answer.label is not None:
            item = item._replace(label=answer.label, labels=[answer.label])
        elif answer.choices:
            lineup = lineups.roles(text, answer.choices)
            item = item._replace(choices=answer.choices, lineup=lineup)
        who = spelt[fold(answer.reviewer)]
        reviews += item.reviews(who, answer.classes, corpus, step, by_rule=answer.by_rule)
    store.log.append(reviews)
    if len({*earlier, *spelt.values()}) > 1:
        for line in after_sheet(evidence.people.on(store.log.of_people()), reviews):
            log.warning("%s", line)


def _shown_keys(corpus: Corpus, texts: list[int], on_the_sheet: list[str]) -> list[int | None]:
    """The key of each text as it is today or, if the sheet had less of it, as the sheet had it.

    Only words are counted, since a spreadsheet may change spaces and accents.
    """
    row_of = dict(zip(corpus.source_keys.tolist(), range(len(corpus.texts)), strict=True))
    rows = [row_of.get(text, -1) for text in texts]
    keys = [None if row < 0 else int(corpus.text_keys[row]) for row in rows]
    texts_today = corpus.texts["text"].iloc[rows].reset_index(drop=True)
    shown = pd.Series(on_the_sheet, dtype="str")
    differs = (shown != texts_today) & (np.array(rows) >= 0)
    if not differs.any():
        return keys
    forms = [mask(masking(texts_today[differs])).str[:XLSX_CHARS] for masking in MASKINGS]
    fewest_words = np.min([[len(text.split()) for text in form] for form in forms], axis=0)
    for (place, text), words in zip(mask(shown[differs]).items(), fewest_words, strict=True):
        if 0 < len(text.split()) < words:
            keys[place] = key_of(text)
    return keys
