"""For methods.md: how each table was made, and the works that the methods come from."""

import re
from collections.abc import Iterable

# By the start of a table's title. The first that fits is taken.
_METHODS = {
    "By level": (
        "The rate at each level of the class list. At a level of headings, a label is unsupported only if no "
        "acceptable class shares its heading."
    ),
    "By period": (
        "The rate in each period, by the estimator above. Changes were sought by binary segmentation (Scott and "
        "Knott, 1974), with Bonferroni's correction over the possible cuts (Dunn, 1961)."
    ),
    "By (class|top-level group|native category|split)": (
        "The rate among the labels of each part, by the estimator above, with no correction for the number of parts. "
        "`confirmed` and `suspected` count single labels, and are no estimates."
    ),
    "By ": (
        "The rate of each part, by the estimator above. `others, same classes` is the other parts' rate, directly "
        "standardised to this part's mix of classes. A part is `worse` if it is over that at 0.05, with Bonferroni's "
        "correction over the parts (Dunn, 1961). `worse, says the panel` is what people neither confirm nor refute."
    ),
    "House rules": (
        "The labels that reviewers kept as “we file it there”, by their class and the one that the text reads like. "
        "`changed` counts those that they moved to that class, and `similar` the unchecked labels that a judge rejects "
        "and that are like those kept. These are counts, and no estimates for the file."
    ),
    "Conventions": "Pairs of classes on which the panel rejects a label and people keep it, with the counts of both.",
    "Codes that are not": "Counts of the labels that the codebook lacks. Their rows have no part in any rate.",
    "Agreement among coders": "Krippendorff's alpha (Krippendorff, 2004), over the texts that several people coded.",
    "Where coders part": "Counts of the texts on which one coder chose the one class, and another the other.",
    "Agreement (between|with)": (
        "On the rows that both answered: the share with the same set of classes, and the mean overlap of the two sets "
        "(Jaccard, 1912)."
    ),
    "How groups file": (
        "Among the texts that fit both classes, the share that each group files under each. Pairs are shown if groups "
        "differ at 0.01, with Bonferroni's correction (Dunn, 1961)."
    ),
    "Floors": (
        "The share of labels that each judge accepts: the recorded one, a random class, another row's label and the "
        "nearest other class. `margin` is recorded minus random."
    ),
    "Failures": "Counts of the calls that gave no usable answer. They count as neither acceptance nor rejection.",
    "Classes that a judge": "Classes whose labels a judge seldom accepts, with the class that it names instead.",
    "(Judges against people|Wordings)": (
        "Sensitivity, specificity, bias and kappa (Cohen, 1960) against people's answers, each weighted by the inverse "
        "of its inclusion probability. Bounds of the first two are score intervals (Wilson, 1927) at the effective "
        "sample size (Kish, 1965)."
    ),
    "Reliability": "Labels in bins of their predicted chance of being wrong, against the share that people changed.",
    "The mapping": (
        "Each native category with its class. `agree` is the share of its texts that read like that class, and is no "
        "error rate."
    ),
    "Classes that are acceptable": "For each pair of classes, the texts for which most judges accept both.",
    "Correlation with each": (
        "The rank correlation (Spearman, 1904) between the texts that fit two classes and a model's confusions of "
        "them, over the pairs of classes. `partial rho` removes the product of the classes' frequencies, and `p` comes "
        "from permuting the classes (Mantel, 1967)."
    ),
    "Merges": (
        "Classes merged by average linkage on the texts that fit both, with the share of texts that still fit several, "
        "beside random merges of the same sizes."
    ),
    "(Leaderboard|Paired differences|Scores )": (
        "Macro-F1 and accuracy against the recorded labels. A prediction is defensible if it is the recorded label or "
        "a class that most judges accept. Models' intervals are from a paired percentile bootstrap (Efron and "
        "Tibshirani, 1993), widened to a score interval where that reaches further."
    ),
    "Where the errors are": (
        "The share of a model's errors that are defensible, and its accuracy on the texts that fit one class and on "
        "those that fit several."
    ),
    "(Transfer|.*: by group, with paired differences)": (
        "Scores of classifiers that were trained under each protocol and on each kind of targets, with intervals from "
        "a paired bootstrap (Efron and Tibshirani, 1993)."
    ),
    "Mean and standard deviation": "The scores of the same experiment, repeated with other seeds.",
    ".*: macro-F1 from group to group": "Trained on the row's group, and tested on the column's.",
    "Its correlation with distance": (
        "The rank correlation (Spearman, 1904) between transfer from one group to another and their distance."
    ),
    "Folds": "The rows that each fold trained and tested on, and the repeated texts that were removed.",
}

_REFERENCES = {
    "Angelopoulos et al., 2023": (
        "Angelopoulos, A. N., Bates, S., Fannjiang, C., Jordan, M. I. and Zrnic, T. (2023). Prediction-powered "
        "inference. *Science*, 382, 669–674."
    ),
    "Cohen, 1960": (
        "Cohen, J. (1960). A coefficient of agreement for nominal scales. *Educational and Psychological "
        "Measurement*, 20, 37–46."
    ),
    "Dunn, 1961": (
        "Dunn, O. J. (1961). Multiple comparisons among means. *Journal of the American Statistical Association*, 56, "
        "52–64."
    ),
    "Efron and Tibshirani, 1993": (
        "Efron, B. and Tibshirani, R. J. (1993). *An Introduction to the Bootstrap*. Chapman & Hall."
    ),
    "Jaccard, 1912": (
        "Jaccard, P. (1912). The distribution of the flora in the alpine zone. *New Phytologist*, 11, 37–50."
    ),
    "Kish, 1965": "Kish, L. (1965). *Survey Sampling*. Wiley.",
    "Krippendorff, 2004": (
        "Krippendorff, K. (2004). *Content Analysis: An Introduction to Its Methodology*, 2nd edition. Sage."
    ),
    "Mantel, 1967": (
        "Mantel, N. (1967). The detection of disease clustering and a generalized regression approach. *Cancer "
        "Research*, 27, 209–220."
    ),
    "Särndal et al., 1992": (
        "Särndal, C.-E., Swensson, B. and Wretman, J. (1992). *Model Assisted Survey Sampling*. Springer."
    ),
    "Scott and Knott, 1974": (
        "Scott, A. J. and Knott, M. (1974). A cluster analysis method for grouping means in the analysis of variance. "
        "*Biometrics*, 30, 507–512."
    ),
    "Spearman, 1904": (
        "Spearman, C. (1904). The proof and measurement of association between two things. *American Journal of "
        "Psychology*, 15, 72–101."
    ),
    "Wilson, 1927": (
        "Wilson, E. B. (1927). Probable inference, the law of succession, and statistical inference. *Journal of the "
        "American Statistical Association*, 22, 209–212."
    ),
}


def table_methods(titles: dict[str, str]) -> str:
    """A list, for the tables that have these `titles` by the names of their files."""
    lines = [
        f"- {', '.join(f'`{name}`' for name in names)}: {_METHODS[start]}"
        for start in _METHODS
        if (names := [name for name, title in titles.items() if kind_of(title) == start])
    ]
    return "\n".join(lines)


def kind_of(title: str) -> str | None:
    return next((start for start in _METHODS if re.match(start, title)), None)


def references(paragraphs: Iterable[str]) -> str:
    """A list of the works that these cite."""
    text = " ".join(paragraphs)
    return "\n".join(f"- {work}" for citation, work in _REFERENCES.items() if f"({citation})" in text)
