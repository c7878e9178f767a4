"""`Study`: one corpus with its store, and everything that can be done with it."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from casekit.api import review
from casekit.api.audit import Audit, Auditor, Headline, headline
from casekit.api.judge import Plan, Run, judge, plan
from casekit.api.panel import Floors, Panel
from casekit.api.predictions import load_predictions
from casekit.api.score import Leaderboard, leaderboard
from casekit.api.targets import Targets, targets
from casekit.corpus.corpus import Corpus
from casekit.corpus.load import load_corpus
from casekit.corpus.yamlfile import read_yaml
from casekit.errors import InputError
from casekit.files import check_output
from casekit.output import files
from casekit.runs.buying import Spending
from casekit.runs.splits import frozen_split
from casekit.runs.store import Store
from casekit.training.targets import class_lists

if TYPE_CHECKING:  # imported where they are used: they load scikit-learn, networkx or jinja2
    from casekit.api.graph import Graph
    from casekit.api.transfer import Transfer

File = Path | str


def load(path: File = "corpus.yaml") -> "Study":
    """The study that a corpus.yaml describes. A folder stands for the corpus.yaml in it."""
    path = Path(path)
    path = path / "corpus.yaml" if path.is_dir() else path
    if path.suffix.lower() not in (".yaml", ".yml"):
        raise InputError(f"{path} is not a corpus.yaml. To write one for a table, run: casekit init {path}")
    if not path.exists():
        raise InputError(f"{path} does not exist. To write one, run: casekit init YOUR_DATA_FILE")
    return Study(read_yaml(path), path.parent, path)


def from_frame(frame: pd.DataFrame, folder: File = ".", **settings: Any) -> "Study":
    """A study of a DataFrame. `settings` are the keys of corpus.yaml; the store goes in `folder`."""
    return Study(settings, Path(folder), frame=frame)


class Study:
    """Methods are named after the commands. `judges` narrows the panel, as --judge does."""

    def __init__(
        self, settings: Mapping[str, Any], folder: Path, file: Path | None = None, frame: pd.DataFrame | None = None
    ) -> None:
        self._settings, self._folder = settings, folder
        self._store = Store(folder / ".casekit")
        self._loaded = load_corpus(settings, folder, file, frame)

    @cached_property
    def corpus(self) -> Corpus:
        corpus = self._loaded
        if not corpus.config.split or "split" in corpus.rows:
            return corpus
        with closing(self._store):
            test = frozen_split(corpus, self._store, corpus.config.split)
        return replace(corpus, rows=corpus.rows.assign(split=np.where(test, "test", "train")))

    def plan(
        self, *, judges: Sequence[str] = (), sample: int | None = None, seed: int | None = None, **spending: Any
    ) -> Plan:
        """What `judge` would call and cost. It loads no model and sends nothing."""
        with closing(self._store):
            return plan(self._loaded, self._store, judges, sample, seed, Spending(**spending))

    def judge(
        self,
        *,
        judges: Sequence[str] = (),
        sample: int | None = None,
        seed: int | None = None,
        refit: bool = False,
        engine: str = "process",
        **spending: Any,
    ) -> Run:
        """Judge what is not yet judged. Hosted judges need `yes=True` or `max_cost`; see `Spending`."""
        return judge(self.corpus, self._store, judges, sample, seed, Spending(**spending), refit, engine)

    def floors(self, *, judges: Sequence[str] = ()) -> Floors:
        with self._panel(judges) as panel:
            return panel.floors()

    def audit(self, *, judges: Sequence[str] = (), rows: File | None = None) -> Audit:
        """The rates and their causes. With `rows`, also write each row's verdict to that file."""
        self._check(rows, files.TABLES)
        with self._panel(judges) as panel:
            auditor = Auditor(panel)
            if rows and panel.final.judged.any():
                files.write_table(auditor.rows(), Path(rows), self.corpus.inputs)
            return auditor.audit()

    def rows(self, *, judges: Sequence[str] = ()) -> pd.DataFrame:
        """Each row with its verdict, support, acceptable classes, cause and route."""
        with self._panel(judges) as panel:
            panel.require_sets()
            return Auditor(panel).rows()

    def sets(self) -> pd.DataFrame:
        """Each judge's own set for each row, whether or not it votes; missing where it gave none."""
        names = self.corpus.rubric.names
        with self._panel(()) as panel:
            sets = {judge.name: class_lists(judge.accept, names, ~judge.answered) for judge in panel.judges}
        return pd.DataFrame(sets, index=self.corpus.rows["id"])

    def export_targets(
        self,
        path: File | None = None,
        *,
        judges: Sequence[str] = (),
        soft: bool = False,
        unsupported: str = "keep",
        fill: str | None = None,
        dense: bool = False,
    ) -> Targets:
        self._check(path, files.TABLES)
        with self._panel(judges) as panel:
            result = targets(panel, soft, unsupported, fill, dense)
        if path:
            files.write_table(result.frame, Path(path), self.corpus.inputs, result.classes)
        return result

    def graph(
        self,
        *,
        judges: Sequence[str] = (),
        predictions: Sequence[File] = (),
        seed: int = 0,
        graphml: File | None = None,
    ) -> "Graph":
        from casekit.api.graph import graph

        paths = [Path(path) for path in predictions]
        with self._panel(judges) as panel:
            result = graph(panel, load_predictions(self.corpus, self._store, paths), seed)
        if graphml:
            files.write_graphml(result.to_networkx(), Path(graphml), self.corpus.inputs + paths)
        return result

    def merge_to(self, size: int, folder: File | None = None, *, judges: Sequence[str] = ()) -> Path:
        """Write a rubric of `size` classes, its label mapping and a corpus.yaml; return the last one's path."""
        from casekit.api.graph import merged_files

        to = Path(folder) if folder else self._folder / f"merged-{size}"
        with self._panel(judges) as panel:
            contents = merged_files(panel, size, dict(self._settings), self._folder, to)
            files.write_yaml({to / name: content for name, content in contents.items()})
            with closing(Store(to / ".casekit")) as merged:
                review.hand_on(panel, merged, "corpus.yaml")
        return to / "corpus.yaml"

    def score(self, *, judges: Sequence[str] = (), predictions: Sequence[File] = (), seed: int = 0) -> Leaderboard:
        with self._panel(judges) as panel:
            return leaderboard(panel, load_predictions(self.corpus, self._store, list(map(Path, predictions))), seed)

    def report(
        self, path: File, *, judges: Sequence[str] = (), predictions: Sequence[File] = (), seed: int = 0
    ) -> Audit:
        """Write the HTML report, and return the audit in it."""
        from casekit.api.report import gather
        from casekit.output.report import write_report

        self._check(path, (".html", ".htm"))
        paths = [Path(file) for file in predictions]
        with self._panel(judges) as panel:
            report = gather(panel, load_predictions(self.corpus, self._store, paths), seed)
        write_report(report, Path(path), self.corpus.inputs + paths)
        return report.audit

    def review_out(self, path: File, *, rows: int = 100, seed: int | None = None, judges: Sequence[str] = ()) -> int:
        """Write a sheet of about `rows` texts for people to judge, and return how many it has."""
        from casekit.output.sheet import write_sheet

        self._check(path, (".xlsx", ".csv"))
        if Path(path).exists():
            raise InputError(f"{path} exists, and may hold someone's answers. Choose another name.")
        with self._panel(judges) as panel:
            sheet = review.draw_review(panel, rows, seed)
        write_sheet(sheet, self.corpus.rubric, Path(path), self.corpus.inputs)
        return len(sheet)

    def review_in(self, path: File, *, reviewer: str | None = None) -> int:
        """Store the answers in a returned sheet, and return how many it had."""
        with self._panel(()) as panel:
            return review.take_back(panel, Path(path), reviewer)

    def headline(self, *, judges: Sequence[str] = ()) -> Headline:
        """The overall rate and, once people have reviewed rows, the corrected one."""
        with self._panel(judges) as panel:
            return headline(panel)

    def transfer(self, *, judges: Sequence[str] = (), spending: Spending | None = None, **options: Any) -> "Transfer":
        """Train and test across groups. `options` are the fields of `casekit.Experiment`."""
        from casekit.api.transfer import transfer
        from casekit.training.experiment import Experiment

        corpus = self.corpus
        with self._store.locked():
            return transfer(Panel(corpus, self._store, judges), Experiment(**options), spending or Spending())

    @contextmanager
    def _panel(self, judges: Sequence[str]) -> Iterator[Panel]:
        with closing(self._store):
            yield Panel(self.corpus, self._store, judges)

    def _check(self, path: File | None, suffixes: Sequence[str]) -> None:
        if path:
            check_output(Path(path), self.corpus.inputs)
            if Path(path).suffix.lower() not in suffixes:
                raise InputError(f"{path}: the name must end in one of {', '.join(suffixes)}.")
