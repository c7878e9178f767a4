"""The class that each native category is mapped to, and the lines that look wrong."""

from casekit.corpus.titles import with_codes
from casekit.display import Action
from casekit.evidence.categories import what_is_wrong
from casekit.mapping.check import mapping_check, mapping_table
from casekit.report.section import Request, Section

_MAX_ACTIONS = 3  # more would not be acted on

_ABOUT = (
    "Each of the institution's own categories, with its class. “Agree” is the share of its texts that read like that "
    "class to the local judge, and is no error rate. A line is suspect if its texts and name point to another class, "
    "or if judges or people reject its typical rows. Their answers outweigh the local judge, either way."
)
_METHOD = (
    "Each line of the mapping from native categories to classes was checked with its category held out, by its texts "
    "and name against the class descriptions and the other categories, and then by any answers on its rows."
)


def sections(request: Request) -> list[Section]:
    evidence = request.evidence
    if not evidence.category_lines.lines:
        return []
    check = with_codes(mapping_check(evidence, quoting=False), evidence.corpus.rubric)
    checked = evidence.checked_mapping
    flagged = request.flagged.index.to_numpy()
    flagged = flagged[flagged < len(checked.of_label)]
    actions = [
        Action(
            f"Check the class that “{suspect.native}” is mapped to",
            suspect.rows,
            flagged[checked.of_label[flagged] == mapping],
            what_is_wrong(suspect),
            f"If it is wrong, change {place}.",
        )
        for mapping, suspect, place in zip(checked.suspects, check.suspect_mappings, check.edit, strict=True)
    ]
    categories = check.categories
    if not request.texts:  # a category whose rows were all left out may be anything that somebody typed
        kept = evidence.corpus.texts[["native"]].assign(group=evidence.corpus.texts.get("group", ""))
        public = set(kept.drop_duplicates().itertuples(index=False))
        categories = [line for line in categories if (line.category, line.group) in public]
    table = mapping_table(categories, "The mapping")
    methods = [_METHOD] if check.checked else []
    return [Section("Mapping", _ABOUT, tables=[table], actions=actions[:_MAX_ACTIONS], methods=methods)]
