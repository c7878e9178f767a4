"""How much room text takes, for the tables and figures that are laid out without a browser."""

import unicodedata

# In ems, each the widest of its kind in Computer Modern, which is no narrower than Helvetica on the whole.
_EMS = {
    **dict.fromkeys(" .,:;!'[]|ijl", 0.34),
    **dict.fromkeys("()-frt", 0.4),
    **dict.fromkeys("0123456789asgz", 0.5),
    **dict.fromkeys("bcdehkonpquvxy", 0.56),
    **dict.fromkeys("mw%#@&+<=>_−±", 0.84),
    **dict.fromkeys("MW", 1.03),
}
_CAPITAL = 0.79
_OTHER = 1.03


def ems(text: str) -> float:
    """At most about so wide. An accent takes no room."""
    letters = (char for char in unicodedata.normalize("NFD", text) if not unicodedata.combining(char))
    return sum(_EMS.get(char, _CAPITAL if "A" <= char <= "Z" else _OTHER) for char in letters)


def two_lines(name: str, room: float) -> list[str]:
    """One line if it fits in so many ems, and otherwise two, as even as its spaces allow."""
    cuts = [[name[:i], name[i + 1 :]] for i, char in enumerate(name) if char == " "]
    return [name] if ems(name) <= room or not cuts else min(cuts, key=lambda lines: max(map(ems, lines)))
