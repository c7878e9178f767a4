"""The house rules that people have named."""

from casekit.audit.house_rules import ADVICE, house_rules, rule_lines, rule_tables
from casekit.corpus.titles import with_codes
from casekit.report.section import Request, Section

_ABOUT = (
    "Of these labels, people said “we file it there”. They are no mistakes, and are never corrected. Changed counts "
    "those that people did move to the other class. Similar counts the unchecked labels that a judge rejects, and that "
    "are not suspected because their texts are like those kept."
)


def sections(request: Request) -> list[Section]:
    rules = with_codes(house_rules(request.evidence), request.evidence.corpus.rubric)
    if not rules:
        return []
    if not request.texts:
        rules = [rule.without_texts() for rule in rules]
    quotes = {
        f"Filed under {rule.label}, and reads like {rule.reads_like or 'no class'}": rule.examples
        for rule in rules
        if rule.examples[1:]  # the first is in the table
    }
    about = f"{_ABOUT} {ADVICE}"
    return [Section("House rules", about, tables=rule_tables(rules), quotes=quotes, findings=rule_lines(rules))]
