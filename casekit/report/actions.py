"""What to do about the findings, in a manager's words."""

import numpy as np
import pandas as pd

from casekit.display import Action
from casekit.evidence.headline import Headline
from casekit.shell import hint


def actions(rates: Headline, advice: list[Action], flagged: pd.DataFrame, invalid: np.ndarray) -> list[Action]:
    """Measuring comes first, then urgent `advice` and what is known to be wrong. The rest goes by the rows affected.

    `flagged` has the confirmed and suspected labels by their place, and `invalid` has places.
    """
    first = [*_measuring(rates), *(action for action in advice if action.urgent), *_corrections(flagged)]
    rest = [*_checks(rates, flagged), *_recoding(invalid), *(action for action in advice if not action.urgent)]
    return first + sorted(rest, key=lambda action: -action.rows)


def _measuring(rates: Headline) -> list[Action]:
    if rates.measured:
        return []
    why = "That takes one person about ten minutes. Until then, nothing here says how many labels are wrong."
    return [Action("Measure the rate", 0, np.zeros(0, dtype=int), why, f"{hint('review')} shows random texts.")]


def _corrections(flagged: pd.DataFrame) -> list[Action]:
    members = flagged.index[flagged["verdict"] == "confirmed"].to_numpy()
    if not (rows := len(members)):
        return []
    title = f"Correct the {rows:,} confirmed labels" if rows > 1 else "Correct the one confirmed label"
    why = "People have said that each is wrong."
    return [Action(title, rows, members, why, f"{hint('fix')} writes the corrected file.")]


def _checks(rates: Headline, flagged: pd.DataFrame) -> list[Action]:
    members = flagged.index[flagged["verdict"] == "suspected"].to_numpy()
    if not (rows := len(members)):
        return []
    which = f"{rows:,} suspected labels" if rows > 1 else "suspected label"
    why = "A model guesses that they are wrong." if rates.screen_only else "The panel rejects them."
    how = f"{hint('review')} shows the worst first, and {hint('fix')} writes the corrected file."
    return [Action(f"Have someone check the {which}", rows, members, f"{why} No person has confirmed that.", how)]


def _recoding(invalid: np.ndarray) -> list[Action]:
    if not (rows := len(invalid)):
        return []
    title = f"Recode {rows:,} rows" if rows > 1 else "Recode one row"
    why = "The codebook does not have their codes, so they have no part in the rate."
    return [Action(title, rows, invalid, why, f"{hint('review')} has them first under Sort.")]
