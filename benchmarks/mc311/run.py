"""The paper's analysis and tables: python -m benchmarks.mc311.run RELEASE [LEARNER ...]"""

import sys

from benchmarks.common import benchmark_study, data_folder
from casekit.audit.sentences import policy_tables, rate_tables
from casekit.cli.terminal import show
from casekit.evidence.floor_sentences import agreement_tables, floor_tables
from casekit.evidence.sentences import rate_lines
from casekit.taxonomy.graph import graph_tables, merge_tables
from casekit.training.sentences import leaderboard_tables, transfer_lines, transfer_tables

if __name__ == "__main__":
    study = benchmark_study(__file__, data_folder())
    floors = study.floors()
    audit = study.audit()
    graph = study.graph(judges=["openai", "gemini"])
    show(rate_lines(audit), floor_tables(floors) + agreement_tables(floors.agreement) + rate_tables(audit))
    for judge in floors.judges:
        rejected = (1 - judge.recorded_acceptance) * judge.answered
        papers = (rejected + judge.failed) / (judge.answered + judge.failed)
        print(f"{judge.name}: {rejected / judge.answered:.1%} unsupported; {papers:.1%} with failures as rejections")
    show(rate_lines(study.audit(judges=["openai", "gemini"])), graph_tables(graph) + merge_tables(graph))
    show(tables=policy_tables(audit) + leaderboard_tables(study.score(judges=["openai"])))
    for options in ({"protocols": ["matrix"]}, {"learners": sys.argv[2:] or ["tfidf", "nearest"], "fill": "local"}):
        result = study.transfer(**options)
        show(transfer_lines(result), transfer_tables(result), result.notes)
