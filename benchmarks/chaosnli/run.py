"""Set size against human entropy: python -m benchmarks.chaosnli.run FILE ..."""

import sys
from pathlib import Path

from scipy.stats import spearmanr

from benchmarks.common import benchmark_study, shown, with_interval

if __name__ == "__main__":
    for path in map(Path, sys.argv[1:]):
        study = benchmark_study(__file__, path)
        [judge] = study.judge().floors.judges
        # The judge's own sets, whatever its floors say.
        size = study.sets()[judge.name].map(len).to_numpy()
        entropy = study.corpus.table["entropy"].astype(float).to_numpy()
        rho = with_interval(lambda i, a=size, b=entropy: spearmanr(a[i], b[i]).statistic, len(size))
        print(
            f"{path.name}: {len(size)} rows, {judge.status}, majority accepted {judge.recorded_acceptance:.2f},"
            f" set size {judge.mean_set_size:.2f}, rho {shown(rho)}",
            flush=True,
        )
