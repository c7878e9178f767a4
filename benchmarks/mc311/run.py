"""The paper's analysis and tables: python -m benchmarks.mc311.run RELEASE [LEARNER ...]"""

import sys

from benchmarks.common import benchmark_study, data_folder
from casekit.output import findings, tables
from casekit.output.terminal import show

if __name__ == "__main__":
    study = benchmark_study(__file__, data_folder())
    floors = study.floors()
    audit = study.audit()
    graph = study.graph(judges=["openai", "gemini"])
    show(findings.rate(audit), tables.floors(floors) + tables.agreement(floors.agreement) + tables.rates(audit))
    for judge in floors.judges:
        rejected = (1 - judge.recorded_acceptance) * judge.answered
        papers = (rejected + judge.failed) / (judge.answered + judge.failed)
        print(f"{judge.name}: {rejected / judge.answered:.1%} unsupported; {papers:.1%} with failures as rejections")
    show(findings.rate(study.audit(judges=["openai", "gemini"])), tables.graph(graph) + tables.merges(graph))
    show(tables=tables.policy(audit) + tables.leaderboard(study.score(judges=["openai"])))
    for options in ({"protocols": ["matrix"]}, {"learners": sys.argv[2:] or ["tfidf", "nearest"], "fill": "local"}):
        result = study.transfer(**options)
        show(findings.transfer(result), tables.transfer(result), result.notes)
