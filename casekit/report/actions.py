"""What to do about the findings, in a manager's words."""

import numpy as np
import pandas as pd

from casekit.audit.result import Audit
from casekit.display import Action, percent
from casekit.shell import hint
from casekit.taxonomy.result import Taxonomy
from casekit.taxonomy.sentences import _MAX_UNCLEAR, _merges, _moves, _new_classes, _renumbered, _unclear

_MAX_MAPPINGS = 3


def actions(audit: Audit, advice: Taxonomy, flagged: pd.DataFrame, invalid: np.ndarray) -> list[Action]:
    """Measuring comes first, and then what is known to be wrong. The rest is in order of the rows affected.

    `flagged` has the confirmed and suspected labels by their place, and `invalid` has places.
    """
    unclear = map(_unclear, advice.unclear[:_MAX_UNCLEAR])
    about_labels = [*_checks(audit, flagged), *_suspect_mappings(audit, flagged), *_recoding(invalid)]
    to_do = [*about_labels, *_new_classes(advice), *_moves(advice), *unclear, *_merges(advice)]
    first = [*_measuring(audit), *map(_renumbered, advice.renumbered), *_corrections(flagged)]
    return first + sorted(to_do, key=lambda action: -action.rows)


def _suspect_mappings(audit: Audit, flagged: pd.DataFrame) -> list[Action]:
    checks = []
    for item in audit.suspect_mappings[:_MAX_MAPPINGS]:
        why = f"{percent(item.unsupported.rate)} of its answered rows do not fit “{item.label}”."
        why += f" They fit “{item.preferred}” better." if item.preferred else ""
        category_rows = next((native.rows for native in audit.by_native if native.name == item.native), item.judged)
        members = flagged.index[(flagged["native"] == item.native) & (flagged["label"] == item.label)].to_numpy()
        rows = round(category_rows * (item.unsupported.rate or 0))
        checks.append(Action(f"Check the class that “{item.native}” is mapped to", rows, members, why))
    return checks


def _measuring(audit: Audit) -> list[Action]:
    if audit.measured:
        return []
    why = "That takes one person about ten minutes. Until then, nothing here says how many labels are wrong."
    return [Action("Measure the rate", 0, np.zeros(0, dtype=int), why, f"{hint('review')} shows random texts.")]


def _corrections(flagged: pd.DataFrame) -> list[Action]:
    members = flagged.index[flagged["verdict"] == "confirmed"].to_numpy()
    if not (rows := len(members)):
        return []
    title = f"Correct the {rows:,} confirmed labels" if rows > 1 else "Correct the one confirmed label"
    return [
        Action(
            title, rows, members, "People have said that each is wrong.", f"{hint('fix')} writes the corrected file."
        )
    ]


def _checks(audit: Audit, flagged: pd.DataFrame) -> list[Action]:
    members = flagged.index[flagged["verdict"] == "suspected"].to_numpy()
    if not (rows := len(members)):
        return []
    title = (
        f"Have someone check the {rows:,} suspected labels" if rows > 1 else "Have someone check the suspected label"
    )
    why = "A model guesses that they are wrong." if audit.screen_only else "The panel rejects them."
    how = f"{hint('review')} shows the worst first, and {hint('fix')} writes the corrected file."
    return [Action(title, rows, members, f"{why} No person has confirmed that.", how)]


def _recoding(invalid: np.ndarray) -> list[Action]:
    if not (rows := len(invalid)):
        return []
    title = f"Recode {rows:,} rows" if rows > 1 else "Recode one row"
    why = "The codebook does not have their codes, so they have no part in the rate."
    return [Action(title, rows, invalid, why, f"{hint('review')} has them first under Sort.")]
