"""The levels of a classification that gives no parents, from the way in which its codes are built."""

import re
from collections.abc import Container, Sequence

_RANGE = re.compile(r"(\w{2,}) ?[-–] ?(\w{2,})")
_LAST_NUMBER = re.compile(r"(.*?)(\d+)")
# A list counts if it has this share of the numbers from 1 to 20, and 10 itself. No tree of digits has both.
_COUNTED_SHARE = 0.8
_COUNTED_UP_TO = 20
_DENSE_SHARE = 0.5  # of the numbers in their range: so many codes are serial numbers, whatever their zeros


def parents_by_code(codes: Sequence[str]) -> dict[str, str]:
    """For the codes in their published order, each one's parent; nothing if they form no tree.

    A parent is the longest code that starts this one, as 23 does 231 and A00 does A00.1. Failing that, it is the
    narrowest range around it, such as 31-33, or the letter under which it is printed.
    """
    codes = list(dict.fromkeys(filter(None, codes)))
    return _parents_by_prefix(codes) or _parents_by_zeros(codes)


def _parents_by_zeros(codes: Sequence[str]) -> dict[str, str]:
    """For codes of one length, whose headings are filled up with zeros: 11-0000 over 11-1000 over 11-1011."""
    numbers = [int(digits) for code in codes if (digits := re.sub(r"\D", "", code))]
    if len(set(map(len, codes))) != 1 or not numbers or len(numbers) > _DENSE_SHARE * (max(numbers) - min(numbers)):
        return {}
    by_stem = {code.rstrip("0"): code for code in codes}
    stems = {stem: _longest_prefix(stem, by_stem, set()) for stem in by_stem}
    has_three_levels = any(stems[parent] for parent in stems.values() if parent)
    top_is_filled = all(by_stem[stem].endswith("00") for stem, parent in stems.items() if not parent)
    if not (has_three_levels and top_is_filled):
        return {}
    return {by_stem[stem]: by_stem[parent] for stem, parent in stems.items() if parent}


def _parents_by_prefix(codes: Sequence[str]) -> dict[str, str]:
    ranges = _ranges(codes)
    plain = [code for code in codes if code not in ranges]
    sections = _sections(codes)
    known = set(plain) - sections
    counted = _counted_stems(plain)

    parents: dict[str, str] = {}
    section = ""
    for code in codes:
        if code in sections:
            section = code
            continue
        prefix = "" if code in ranges else _longest_prefix(code, known, counted)
        if parent := prefix or _narrowest_range(code, ranges) or section:
            parents[code] = parent

    # In a flat list, some codes start others by chance. In a tree, most of the top level has something under it.
    top = {code for code in codes if code not in parents}
    return parents if 2 * len(top & set(parents.values())) > len(top) else {}


def _ranges(codes: Sequence[str]) -> dict[str, tuple[str, str]]:
    """The ends of each range. If any code has a dash that is not between two such ends, none is a range."""
    ranges = {}
    for code in (code for code in codes if re.search("[-–]", code)):
        ends = _RANGE.fullmatch(code)
        if not ends or len(ends[1]) != len(ends[2]) or ends[1] > ends[2]:
            return {}
        ranges[code] = ends[1], ends[2]
    return ranges if len(ranges) < len(codes) / 2 else {}


def _narrowest_range(code: str, ranges: dict[str, tuple[str, str]]) -> str:
    first, last = ranges.get(code, (code, code))
    around = [
        other
        for other, (low, high) in ranges.items()
        if other != code and len(first) >= len(low) and low <= first[: len(low)] and last[: len(high)] <= high
    ]
    around.sort(key=lambda other: ranges[other][1])
    return max(around, key=lambda other: ranges[other][0], default="")


def _longest_prefix(code: str, known: Container[str], counted: set[str]) -> str:
    for length in range(len(code) - 1, 0, -1):
        prefix = code[:length]
        number = _LAST_NUMBER.fullmatch(prefix)
        cuts_a_count = number and code[length].isdigit() and number[1] in counted
        if prefix in known and not cuts_a_count:
            return prefix
    return ""


def _counted_stems(codes: Sequence[str]) -> set[str]:
    """What stands before numbers that count through, as "" does in 1 to 46, and "2." in 2.1 to 2.12."""
    numbers: dict[str, set[str]] = {}
    for match in filter(None, map(_LAST_NUMBER.fullmatch, codes)):
        numbers.setdefault(match[1], set()).add(match[2])

    def counts(own: set[str]) -> bool:
        if "10" not in own or any(re.match(r"0\d", number) for number in own):
            return False
        first = {str(number) for number in range(1, min(_COUNTED_UP_TO, max(map(int, own))) + 1)}
        return len(own & first) >= _COUNTED_SHARE * len(first)

    return {stem for stem, own in numbers.items() if counts(own)}


def _sections(codes: Sequence[str]) -> set[str]:
    """Letters or Roman numerals that head the codes printed after them, though those do not start with them."""
    following = {code: after for code, after in zip(codes, [*codes[1:], ""], strict=True) if code.isalpha()}
    heading = [code for code, after in following.items() if after and not after.isalpha()]
    unrelated = [code for code in heading if not following[code].startswith(code)]
    starts_with_one = bool(codes) and codes[0] in following
    return set(following) if starts_with_one and 2 * len(unrelated) > len(following) > 1 else set()
