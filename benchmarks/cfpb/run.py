"""The local judge on CFPB complaints: python -m benchmarks.cfpb.run FILE"""

from benchmarks.common import benchmark_study, data_folder
from casekit.cli.terminal import show
from casekit.evidence.floor_sentences import floor_tables
from casekit.evidence.sentences import rate_lines
from casekit.taxonomy.graph import graph_lines

if __name__ == "__main__":
    study = benchmark_study(__file__, data_folder())
    run = study.judge()
    show(rate_lines(run) + graph_lines(study.graph()), floor_tables(run.floors), run.notes)
