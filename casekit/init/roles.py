"""Guessing which column of a table plays which part, for `casekit init`."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
import pandas as pd
from scipy.special import entr

from casekit.corpus.rubric import MAX_CLASSES
from casekit.corpus.text import as_prose, join_parts, word_counts
from casekit.errors import InputError, listed
from casekit.stats.char_ngrams import CharNgramTfidf
from casekit.stats.ridge import out_of_sample_scores
from casekit.stats.sets import one_hot
from casekit.tables.columns import TASK, match_columns
from casekit.tables.names import are_amounts, are_codes, fold, fold_header, fold_ids

# Likely header names for each role, best first.
_HEADERS = {
    "text": "text description narrative comments comment body message content details",
    "label": "label labels category subcategory class product requesttype servicename intent intents topic tags "
    "code type",
    "id": "id uid responseid",
    "group": "group city company jurisdiction municipality",
    "split": "split",
    "coder": "coder coderid codername codedby annotator rater",
    "time": "time created createdat datereceived requesteddatetime timestamp date opened openedat submitted "
    "submittedat received",
    "parent": "parent category department division section maincategory major chapter",
}
_GOLD = re.compile(
    r"\b(gold(en)?|expert|adjudicated|ground truth|(true|correct|verified) (label|class|code|category))\b"
)
# A survey's weight. A plain "weight" may be a parcel's, so it is only pointed out.
_SURVEY_WEIGHT = re.compile(r"(survey|sampl(e|ing)|design|final|person|respondent|household|case|p|f)(weight|wgt|wt)s?")
_ANY_WEIGHT = re.compile(r"\b(weights?|wgt|wt|gewicht|poids|peso)\b")
_CODE_WORDS = {"code", "cd", "id", "no", "nr", "num", "number", "key"}
_TITLE_WORDS = {"name", "title", "label", "description", "desc", "text"}
_TITLES = ("summary", "subject", "title")
# These bound the time that guessing takes on a long or wide table.
_PROFILED_ROWS = 40_000
_FITTED_ROWS = 2000
_DIMENSIONS = 1024
_MAX_LABEL_CANDIDATES = 40
_PROSE_WORDS = 2.5  # the mean number of words from which a column can be a text, and not a name or a code
_MIN_DISTINCT_SHARE = 0.3  # texts seldom repeat, while a drop-down's values do
_MIN_RUNNER_UP_BITS = 0.1  # a column that the text barely predicts is not worth naming
# A telling header multiplies a column's score by this: a status can be easier to predict than the category.
_EXACT_HEADER = 3.0
_PARTIAL_HEADER = 1.5
# Added to every score, so that headers decide where the texts are too few to predict anything.
_BENEFIT_OF_DOUBT = 0.02
_LEAST_FOR_IDS = 20  # rows; among fewer, many a column has no repeats
_MIN_NESTED_SHARE = 0.8  # the share of rows whose label must have only one parent


@dataclass
class Roles:
    """`twin` holds the label's codes, or its names. `runners_up` could also be the label.

    `offered` has columns by a role that would change the rate, and so is left to the user. `across` has the
    columns of `label`, `ticks` or `codings`, if there are several. `ticks_beside` has the label of each 0/1 column that
    repeats the label's, and `other_questions` the text's column for each column that codes another text.
    """

    text: list[str]
    columns: dict[str, str] = field(default_factory=dict)
    twin: str | None = None
    runners_up: list[str] = field(default_factory=list)
    offered: dict[str, str] = field(default_factory=dict)
    across: dict[str, list[str]] = field(default_factory=dict)
    ticks_beside: dict[str, str] = field(default_factory=dict)
    other_questions: dict[str, str] = field(default_factory=dict)

    @property
    def follows(self) -> list[str]:
        return [*filter(None, [self.twin]), *self.ticks_beside]


def looks_like_gold(header: str) -> bool:
    """Whether it is likely to hold somebody's better answers, which are then neither the label nor a judge."""
    return bool(_GOLD.search(" ".join(header_words(header))))


def header_words(header: str) -> list[str]:
    return re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", header).casefold())


def is_a_label_header(header: str) -> bool:
    return bool(_hinted("label", [header])[0])


def unlabelled_roles(table: pd.DataFrame, named_columns: Mapping[str, str | Sequence[str]], where: str) -> Roles:
    """Where no row has a label yet. An empty column under a label's header is where they will go."""
    roles = guess_roles(table, named_columns, where, has_labels=False)
    exact, partial = _hinted("label", [name for name in table.columns if (table[name].str.strip() == "").all()])
    if empty := exact + partial:
        roles.columns["label"] = empty[0]
    return roles


def guess_roles(
    table: pd.DataFrame, named_columns: Mapping[str, str | Sequence[str]], where: str, has_labels: bool = True
) -> Roles:
    """`named_columns` has the columns that the user named, by role."""
    header = list(table.columns)

    def as_in_header(name: str) -> str:
        return header[match_columns(header, [name], (), where)[name]]

    named = {
        role: [*map(as_in_header, [names] if isinstance(names, str) else names)]
        for role, names in named_columns.items()
    }
    sample = table.sample(_PROFILED_ROWS, random_state=0).map(str.strip) if len(table) > _PROFILED_ROWS else table
    filled = {name: cells for name in header if len(cells := sample[name][sample[name].str.strip() != ""])}
    taken = {name for names in named.values() for name in names}
    unnamed = {name: cells for name, cells in filled.items() if name not in taken}
    roles = Roles(named.pop("text", []) or _text_columns(unnamed, header, where))
    if codings := named.pop("codings", None):
        named["label"] = codings
    roles.columns = {role: names[0] for role, names in named.items()}
    if codings:
        roles.across = {"codings": codings}
    elif len(named.get("label", [])) > 1:
        roles.across = {"label": named["label"]}

    def unassigned() -> list[str]:
        return [
            name
            for name in filled
            if name not in (*roles.text, *roles.columns.values(), *roles.offered.values(), roles.twin)
        ]

    suits = {
        "id": lambda name: _names_texts(fold_ids(table[name]), table[roles.text[-1]]),
        "split": lambda name: table[name].str.lower().str.strip().eq("test").any(),
    }
    for role in ("id", "split", "time", "group"):
        exact, partial = _hinted(role, unassigned())
        hinted = exact + partial if role in ("id", "time") else exact
        if best := next(filter(suits.get(role, bool), hinted), None):
            roles.columns.setdefault(role, best)
    if ids := [name for name in unassigned() if "id" not in roles.columns and _look_like_ids(table[name])]:
        roles.columns["id"] = ids[0]
    _find_weight_and_coder(roles, table, {name: filled[name] for name in unassigned()})
    if not has_labels:
        return roles

    sample = sample[join_parts(sample, roles.text) != ""]
    categorical = [name for name in unassigned() if 2 <= filled[name].nunique() <= min(MAX_CLASSES, len(filled[name]))]
    categorical = [name for name in categorical if not looks_like_gold(name)] or categorical
    if "label" not in roles.columns:
        ranked = _likely_labels(sample, roles.text, categorical)
        if not ranked:
            raise InputError(
                f"{where}: none of {listed(header)} looks like the label. Name it with --label or, if no "
                "row has one yet, the classes with --codebook."
            )
        roles.columns["label"] = ranked[0]
        roles.runners_up = ranked[1:]
    _find_twin_and_parent(
        roles, sample, [name for name in categorical if name != roles.columns["label"]], label_is_named="label" in named
    )
    roles.runners_up = [name for name in roles.runners_up if name in unassigned()][:3]
    return roles


def _find_weight_and_coder(roles: Roles, table: pd.DataFrame, filled: Mapping[str, pd.Series]) -> None:
    """Where ids repeat, the coder's column decides whether each coding counts, or only their majority."""
    numeric = [name for name, cells in filled.items() if cells.str.fullmatch(r" *\d*[.,]?\d+ *").all()]
    of_a_survey = [name for name in numeric if _SURVEY_WEIGHT.fullmatch(fold_header(name))]
    any_weight = [name for name in numeric if _ANY_WEIGHT.search(" ".join(header_words(name)))]
    coders = [name for name in _hinted("coder", list(filled))[0] if filled[name].nunique() > 1]
    ids_repeat = TASK in table or ("id" in roles.columns and not table[roles.columns["id"]].is_unique)

    for role, names, is_sure in (("weight", of_a_survey or any_weight, of_a_survey), ("coder", coders, not ids_repeat)):
        if names and role not in roles.columns:
            (roles.columns if is_sure else roles.offered)[role] = names[0]


def _look_like_ids(cells: pd.Series) -> bool:
    """Such as T1001 or 40117, each once. Not dates or amounts, nor a count from 0 or 1 that the next file repeats."""
    if (
        len(cells) < _LEAST_FOR_IDS
        or not cells.head(200).str.fullmatch(r"[\w#-]*\d[\w#-]*").all()
        or not cells.is_unique
    ):
        return False
    if cells.str.isdigit().all():
        return cells.str.len().min() >= 4 and cells.str.len().nunique() <= 2
    return not cells.head(200).str.match(r"\d{1,4}-\d\d?-\d|-").any()


def _names_texts(ids: pd.Series, texts: pd.Series) -> bool:
    """An id may repeat with its text, as where each coder has a row."""
    return ids.is_unique or (
        ids.ne("").all() and ids.nunique() == len(pd.concat([ids, texts], axis=1).drop_duplicates())
    )


def _hinted(role: str, names: Sequence[str]) -> tuple[list[str], list[str]]:
    """The names that are one of the role's usual headers, and those that hold one as a word."""
    hints = _HEADERS[role].split()
    exact = [name for hint in hints for name in names if fold_header(name) == hint]
    return exact, [name for hint in hints for name in names if hint in re.findall(r"\w+", fold(name))]


def _text_columns(filled: Mapping[str, pd.Series], header: list[str], where: str) -> list[str]:
    """By content first: a "description" may be a drop-down value. A subject line is read with its text."""
    mean_words = {
        name: word_counts(as_prose(cells.head(500))).mean() for name, cells in filled.items() if cells.nunique() > 1
    }
    varied = [
        name
        for name in mean_words
        if filled[name].nunique() > _MIN_DISTINCT_SHARE * len(filled[name]) and mean_words[name] >= _PROSE_WORDS
    ]
    exact, partial = _hinted("text", list(mean_words))
    best = (
        [name for name in exact + partial if name in varied]
        + sorted(varied, key=lambda name: -mean_words[name])
        + exact
    )
    best += sorted(
        (name for name in mean_words if mean_words[name] >= _PROSE_WORDS), key=lambda name: -mean_words[name]
    )
    if not best:
        raise InputError(f"{where}: none of {listed(header)} looks like the text. Name it with --text.")
    titles = [name for name in varied if fold_header(name) in _TITLES and name != best[0]]
    return [*titles[:1], best[0]]


def prose_columns(table: pd.DataFrame) -> list[str]:
    """Those that could be a text."""
    filled = {name: cells[cells.str.strip() != ""].head(500) for name, cells in table.items()}
    return [name for name, cells in filled.items() if cells.nunique() > 1 and word_counts(cells).mean() >= _PROSE_WORDS]


def likeliest_label(table: pd.DataFrame, names: Sequence[str]) -> str:
    """Of columns that all hold classes: the fullest, then one that is called like a label, then one of codes."""
    exact, partial = _hinted("label", names)
    filled = {name: round((table[name] != "").mean(), 1) for name in names}
    return max(names, key=lambda name: (filled[name], name in exact, are_codes(table[name]), name in partial))


def _likely_labels(table: pd.DataFrame, text: list[str], names: list[str]) -> list[str]:
    """Best first, by how much of each column the text predicts, and by its header."""
    exact, partial = _hinted("label", names)
    names = [name for name in names if name in exact or table[name].nunique() <= max(2, len(table) / 2)]
    names = sorted(names, key=lambda name: name not in exact + partial)[:_MAX_LABEL_CANDIDATES]
    if len(names) < 2:
        return names
    bits = predicted_bits(table.sample(min(len(table), _FITTED_ROWS), random_state=0), text, names)

    def score(name: str) -> float:
        header_weight = _EXACT_HEADER if name in exact else _PARTIAL_HEADER if name in partial else 1
        return (bits[name] + _BENEFIT_OF_DOUBT) * header_weight

    ranked = sorted(names, key=lambda name: -score(name))
    # A classifier's output is easier to predict than the labels that it imitates, so `label` is taken at its word.
    called_label = [name for name in exact if fold_header(name) in ("label", "labels") and name in names][:1]
    return called_label + [
        name for name in ranked if name not in called_label and (name == ranked[0] or bits[name] > _MIN_RUNNER_UP_BITS)
    ]


def predicted_bits(table: pd.DataFrame, text: list[str], names: list[str]) -> dict[str, float]:
    """How much of each column the text predicts: kappa * entropy in bits * the share of cells that are filled.

    kappa = (accuracy - majority share) / (1 - majority share), for a leave-one-out guess from the text.
    """
    texts = as_prose(join_parts(table, text))
    vectors = CharNgramTfidf.fit(texts).vectors(texts, _DIMENSIONS)
    codes = {name: pd.factorize(table[name])[0] for name in names}
    # One fit serves all the columns: their one-hot targets lie side by side.
    starts = np.cumsum([0, *(values.max() + 1 for values in codes.values())])
    targets = sum(one_hot(values + start, starts[-1]) for values, start in zip(codes.values(), starts, strict=False))
    all_rows = np.arange(len(table))
    hits = dict.fromkeys(names, 0)
    for rows, scores in out_of_sample_scores(lambda rows: vectors[rows], targets, all_rows, all_rows, penalty=1.0):
        for name, start, end in zip(names, starts, starts[1:], strict=False):
            hits[name] += int((scores[:, start:end].argmax(axis=1) == codes[name][rows]).sum())
    bits = {}
    for name, values in codes.items():
        shares = np.bincount(values) / len(values)
        kappa = max(0, hits[name] / len(values) - shares.max()) / max(1 - shares.max(), 1e-9)
        bits[name] = float(kappa * entr(shares).sum() / np.log(2) * (table[name] != "").mean())
    return bits


def _find_twin_and_parent(roles: Roles, table: pd.DataFrame, names: list[str], label_is_named: bool) -> None:
    """Find the label's twin and parent. Unless the user named it, prefer names to codes, and the finer level."""
    label = roles.columns["label"]
    table = table[table[label].str.strip() != ""]
    finer = [
        name
        for name in names
        if fold_header(name).startswith("sub") and _nested_share(table, name, label) >= _MIN_NESTED_SHARE
    ]
    if finer and not label_is_named and fold_header(label) != "label" and (table[finer[0]] != "").mean() > 0.9:
        names = [label, *(name for name in names if name != finer[0])]
        label = finer[0]
    twins = [
        name
        for name in names
        if _nested_share(table, label, name) == _nested_share(table, name, label) == 1
        and (table[name] != "").all()
        and are_codes(table[name]) != are_codes(table[label])
        and not are_amounts(table[name], name)
        and not table[name].str.contains("@", regex=False).any()
    ]
    # A fee, a deadline or a contractor can go one-to-one with the label too, so the headers must say that they belong.
    related = [name for name in twins if _are_headers_of_twins(label, name)]
    if related:
        roles.twin = related[0]
        if not label_is_named and are_codes(table[label]):
            label, roles.twin = related[0], label
    elif twins and not label_is_named and are_codes(table[label]) and not any(_hinted("label", [label])):
        label = twins[0]
    roles.columns["label"] = label
    if parent := _parent_column(table, label, names):
        roles.columns.setdefault("parent", parent)


def _are_headers_of_twins(first: str, second: str) -> bool:
    """Such as `service_code` and `service_name`, `Category` and `cat_id`, or `code` and anything."""

    def subject(header: str) -> list[str]:
        return [word for word in header_words(header) if word not in _CODE_WORDS | _TITLE_WORDS]

    def is_a_code(header: str) -> bool:
        return fold_header(header).endswith(("code", "cd")) and not {"zip", "post", "postal"} & set(subject(header))

    if all(any(_hinted("label", [header])) for header in (first, second)):
        return True
    shorter, longer = sorted(["".join(subject(first)), "".join(subject(second))], key=len)
    if not shorter:
        return is_a_code(first) or is_a_code(second) or longer in ("", *_HEADERS["label"].split())
    return longer.startswith(shorter) and len(subject(first)) == len(subject(second))


def _parent_column(table: pd.DataFrame, label: str, names: list[str]) -> str | None:
    """The column with the level above the label. A telling header halves the evidence that is needed."""
    classes = table[label].nunique()
    hinted = sum(_hinted("parent", names), [])
    for name in sorted(names, key=lambda name: (name not in hinted, are_codes(table[name]))):
        shares = table[name].value_counts(normalize=True)
        # With few rows a class, any column looks nested by chance. And numbers that do are often a fee or a deadline.
        shows_itself = len(table) >= 5 * classes and not are_codes(table[name])
        plausible = 1 < len(shares) < classes and shares.iloc[0] < 0.9 and (name in hinted or shows_itself)
        # A column that holds the labels' own names, alone or in sets, is another coding of the rows.
        foreign = _words(shares.index) != _words(table[label].unique()) and not set(shares.index) <= set(table[label])
        min_share = _MIN_NESTED_SHARE / 2 if name in hinted else _MIN_NESTED_SHARE
        if plausible and foreign and _nested_share(table, label, name) >= min_share:
            return name
    return None


def _words(values: Iterable[str]) -> set[str]:
    return {word for value in values for word in re.findall(r"\w+", value.casefold())}


def _nested_share(table: pd.DataFrame, child: str, parent: str) -> float:
    """The share of rows whose `child` value is found under one `parent` value only."""
    return float((table.groupby(child)[parent].transform("nunique") == 1).mean())
