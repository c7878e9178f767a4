"""The local judge on CFPB complaints: python -m benchmarks.cfpb.run FILE"""

from benchmarks.common import benchmark_study, data_folder
from casekit.output import findings, tables
from casekit.output.terminal import show

if __name__ == "__main__":
    study = benchmark_study(__file__, data_folder())
    run = study.judge()
    show(findings.rate(run) + findings.boundaries(study.graph()), tables.floors(run.floors), run.notes)
