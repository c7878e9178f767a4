"""`Study`: one corpus with its store, and everything that can be done with it."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import closing
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from casekit import judging
from casekit.analysis.answers import Answers
from casekit.analysis.targets import class_lists
from casekit.corpus.corpus import Corpus
from casekit.corpus.load import load_corpus
from casekit.corpus.merging import merged_files
from casekit.corpus.yamlfile import read_yaml
from casekit.errors import IncompleteError, InputError
from casekit.files import check_output
from casekit.judges.protocol import Request, Spending
from casekit.loading import read_catch_alls, read_evidence
from casekit.output import notes
from casekit.results.audit import Audit, Auditor, Headline, headline
from casekit.results.catchalls import CatchAlls
from casekit.results.corrections import Fixed
from casekit.results.evidence import Evidence
from casekit.results.panel import Floors
from casekit.results.predictions import Models, load_predictions
from casekit.results.runs import Plan, Run
from casekit.results.score import Leaderboard, leaderboard
from casekit.results.targets import Targets, targets
from casekit.review import drawing
from casekit.review.fixing import write_fixed
from casekit.sampling.splits import frozen_split
from casekit.shell import argument
from casekit.store.store import Store
from casekit.tables import writing
from casekit.transfer.predictions import stored_predictions

if TYPE_CHECKING:  # imported where they are used: they load scikit-learn, networkx or jinja2
    from casekit.results.graph import Graph
    from casekit.results.taxonomy import Taxonomy
    from casekit.transfer.run import Transfer

File = Path | str


def load(path: File = "corpus.yaml") -> "Study":
    """The study that a corpus.yaml describes. A folder stands for the corpus.yaml in it."""
    path = Path(path)
    path = path / "corpus.yaml" if path.is_dir() else path
    if path.suffix.lower() not in (".yaml", ".yml"):
        raise InputError(f"{path} is not a corpus.yaml. To write one for a table, run: casekit init {argument(path)}")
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
        self._known: tuple[Any, Evidence] | None = None

    @cached_property
    def corpus(self) -> Corpus:
        corpus = self._loaded
        if not corpus.config.split or "split" in corpus.rows:
            return corpus
        with closing(self._store):
            test = frozen_split(corpus, self._store, corpus.config.split)
        return replace(corpus, rows=corpus.rows.assign(split=np.where(corpus.whole_rows(test), "test", "train")))

    def plan(
        self,
        *,
        judges: Sequence[str] = (),
        sample: int | None = None,
        seed: int | None = None,
        explain: bool = False,
        **spending: Any,
    ) -> Plan:
        """What `judge` would call and cost. It loads no model and sends nothing."""
        with closing(self._store):
            return judging.plan(
                Request(self._loaded, self._store, Spending(**spending), seed=seed or 0), judges, sample, seed, explain
            )

    def judge(
        self,
        *,
        judges: Sequence[str] = (),
        sample: int | None = None,
        seed: int | None = None,
        explain: bool = False,
        refit: bool = False,
        engine: str = "process",
        **spending: Any,
    ) -> Run:
        """Judge what is not yet judged. Hosted judges need `yes=True` or `max_cost`; see `Spending`."""
        request = Request(self.corpus, self._store, Spending(**spending), seed=seed or 0, refit=refit, engine=engine)
        return judging.judge(request, judges, sample, seed, explain)

    def floors(self, *, judges: Sequence[str] = ()) -> Floors:
        known = self._evidence(judges)
        return replace(known.panel.floors(), notes=notes.evidence(known))

    def headline(self, *, judges: Sequence[str] = ()) -> Headline:
        """The overall rate and, once people have reviewed rows, the corrected one."""
        result = headline(known := self._evidence(judges))
        return replace(result, notes=notes.headline(known, result))

    def audit(self, *, judges: Sequence[str] = (), rows: File | None = None) -> Audit:
        """The rates and their causes. With `rows`, also write each row's verdict to that file."""
        self._check(rows, writing.TABLES)
        auditor = Auditor(known := self._evidence(judges))
        if rows and known.ranked:
            writing.write_table(auditor.rows(), Path(rows), self.corpus.inputs, excel=True)
        result = auditor.audit()
        return replace(result, notes=notes.headline(known, result))

    def rows(self, *, judges: Sequence[str] = ()) -> pd.DataFrame:
        """Each row with its verdict, support, acceptable classes, cause, route and suggestion."""
        known = self._evidence(judges)
        return Auditor(known if known.ranked else _with_votes(known)).rows()

    def sets(self) -> pd.DataFrame:
        """Each judge's own set for each row, whether or not it votes; missing where it gave none."""
        names, judges = self.corpus.rubric.names, self._evidence(()).panel.judges
        sets = {judge.name: class_lists(judge.accept, names, ~judge.answered) for judge in judges}
        return pd.DataFrame(sets, index=self.corpus.rows["id"])[self.corpus.first]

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
        if unsupported not in ("keep", "drop", "replace") or fill not in (None, "local", "student"):
            raise InputError("--unsupported is keep, drop or replace; --fill is local or student.")
        self._check(path, writing.TABLES)
        known = _with_sets(self._evidence(judges))
        if unsupported != "keep" and known.panel.screen_only and not known.human.judged.any():
            raise IncompleteError(notes.SCREEN_CHANGES_NOTHING.format(unsupported))
        result = targets(known, soft, unsupported, _filler(known, fill), fill, dense)
        if path:
            writing.write_table(result.frame, Path(path), self.corpus.inputs, result.classes)
        return replace(result, notes=notes.targets(known, result, unsupported))

    def graph(
        self,
        *,
        judges: Sequence[str] = (),
        predictions: Sequence[File] = (),
        seed: int = 0,
        graphml: File | None = None,
    ) -> "Graph":
        from casekit.results.graph import graph

        known, models = _with_votes(self._evidence(judges)), self._models(predictions)
        result = graph(known, models, seed)
        if graphml:
            writing.write_graphml(result.to_networkx(), Path(graphml), [*self.corpus.inputs, *map(Path, predictions)])
        return replace(result, notes=notes.graph(known, models, result))

    def taxonomy(
        self, *, judges: Sequence[str] = (), rows: File | None = None, merged: File | None = None
    ) -> "Taxonomy":
        """Advice on the class list. Writes the catch-alls to `rows`, and the merged corpus to the folder `merged`."""
        from casekit.results.taxonomy import catch_all_rows, taxonomy

        self._check(rows, writing.TABLES)
        known = self._evidence(judges)
        result = taxonomy(known, aside := self._catch_alls(known))
        if rows:
            writing.write_table(catch_all_rows(aside), Path(rows), self.corpus.inputs, excel=True)
        if merged and result.merges:
            self._write_merged(known, result.mapping, Path(merged))
        return replace(result, notes=notes.taxonomy(known, aside))

    def merge_to(self, size: int, folder: File | None = None, *, judges: Sequence[str] = ()) -> Path:
        """Write a rubric of `size` classes, its label mapping and a corpus.yaml; return the last one's path."""
        from casekit.results.graph import agglomerated

        known, to = _with_votes(self._evidence(judges)), Path(folder) if folder else self._folder / f"merged-{size}"
        return self._write_merged(known, agglomerated(known, size), to)

    def _write_merged(self, known: Evidence, mapping: Mapping[str, str], to: Path) -> Path:
        contents = merged_files(self.corpus, mapping, dict(self._settings), self._folder, to)
        writing.write_yaml({to / name: content for name, content in contents.items()})
        with closing(self._store), closing(Store(to / ".casekit")) as merged:
            drawing.hand_on(known, self._store, merged, "corpus.yaml")
        return to / "corpus.yaml"

    def score(self, *, judges: Sequence[str] = (), predictions: Sequence[File] = (), seed: int = 0) -> Leaderboard:
        self._one_label_a_row("score")
        known, models = self._evidence(judges), self._models(predictions)
        board = leaderboard(known, models, seed)
        return replace(board, notes=notes.leaderboard(known, models, board))

    def report(
        self,
        path: File,
        *,
        judges: Sequence[str] = (),
        predictions: Sequence[File] = (),
        seed: int = 0,
        texts: bool = True,
    ) -> Audit:
        """Write the HTML report, and return the audit in it. Without `texts`, it holds nothing from any one row."""
        from casekit.output.report import write_report
        from casekit.output.report_data import gather, without_texts
        from casekit.transfer.run import last_transfer

        self._check(path, (".html", ".htm"))
        known = self._evidence(judges)
        with closing(self._store):
            experiment = last_transfer(known, self._store)
        report = gather(known, self._catch_alls(known), self._models(predictions), experiment, seed)
        write_report(
            report if texts else without_texts(report), Path(path), [*self.corpus.inputs, *map(Path, predictions)]
        )
        return report.audit

    def review(
        self,
        *,
        port: int = 0,
        reviewer: str | None = None,
        seed: int | None = None,
        judges: Sequence[str] = (),
        ready: Callable[[str], object] = print,
    ) -> None:
        """Serve the review page until interrupted. `ready` is given its address."""
        from casekit.review.server import review_server
        from casekit.review.session import ReviewSession

        known = self._evidence(judges)
        with closing(ReviewSession(known, self._store, seed, self._catch_alls(known))) as session:
            server, address = review_server(session, port, reviewer)
            ready(address)
            server.serve_forever()  # which returns on Ctrl-C

    def review_out(
        self,
        path: File,
        *,
        rows: int = 100,
        worst: int | None = None,
        catch_alls: bool = False,
        seed: int | None = None,
        judges: Sequence[str] = (),
    ) -> int:
        """Write a blind sheet of about `rows` texts, or one of the `worst` or the `catch_alls`; return its size."""
        from casekit.review.sheet import write_sheet

        self._check(path, (".xlsx", ".csv"))
        if Path(path).exists():
            raise InputError(f"{path} exists, and may hold someone's answers. Choose another name.")
        known = self._evidence(judges)
        with closing(self._store):
            if catch_alls:
                sheet = drawing.catch_all_rows(known, self._catch_alls(known))
            elif worst:
                sheet = drawing.worst_rows(known if known.ranked else _with_votes(known), worst)
            else:
                sheet = drawing.draw_review(known, self._store, rows, seed)
        if sheet.empty:
            raise IncompleteError("No such row is left unanswered, so there is none for a sheet.")
        write_sheet(sheet, self.corpus.rubric, Path(path), self.corpus.inputs)
        return len(sheet)

    def fix(self, path: File, *, accept: str | None = None, judges: Sequence[str] = ()) -> Fixed:
        """Write the source's table with the labels that people, and with `accept="panel"` the panel, corrected."""
        if accept not in (None, "panel"):
            raise InputError("--accept takes only `panel`. The local judge's word alone changes no label.")
        check_output(Path(path), self.corpus.inputs)
        known = self._evidence(judges)
        if accept and known.panel.screen_only:
            raise IncompleteError(notes.NO_PANEL)
        return replace(write_fixed(known, Path(path), bool(accept)), notes=notes.evidence(known))

    def review_in(self, path: File, *, reviewer: str | None = None) -> int:
        """Store the answers in a returned sheet, and return how many it had."""
        with closing(self._store):
            return drawing.take_back(self._evidence(()), self._store, Path(path), reviewer)

    def transfer(self, *, judges: Sequence[str] = (), spending: Spending | None = None, **options: Any) -> "Transfer":
        """Train and test across groups. `options` are the fields of `casekit.Experiment`."""
        from casekit.transfer.experiment import Experiment
        from casekit.transfer.run import keep_transfer, transfer

        self._one_label_a_row("transfer")
        experiment, known = Experiment(**options), self._evidence(judges)
        with self._store.locked():
            result, caveats = transfer(known, self._store, experiment, spending or Spending())
            result = replace(result, notes=notes.transfer(known, experiment, caveats))
            keep_transfer(result, known, self._store)
        return result

    def _evidence(self, judges: Sequence[str]) -> Evidence:
        """Read once, and again only when the store or a plug-in's file has changed."""
        corpus = self.corpus
        code = [path.stat().st_mtime_ns for judge in corpus.config.judges for path in judge.files() if path.exists()]
        state = tuple(judges), self._store.stamp(), code
        if self._known is None or self._known[0] != state:
            with closing(self._store):
                self._known = state, read_evidence(corpus, self._store, judges)
        return self._known[1]

    def _catch_alls(self, known: Evidence) -> CatchAlls | None:
        with closing(self._store):
            return read_catch_alls(known, self._store)

    def _models(self, files: Sequence[File]) -> Models:
        if files or self.corpus.config.predictions:
            self._one_label_a_row("predictions")
        with closing(self._store):
            return load_predictions(self.corpus, stored_predictions(self.corpus, self._store), [*map(Path, files)])

    def _one_label_a_row(self, what: str) -> None:
        if self.corpus.several_labels:
            raise InputError(f"`{what}` needs one recorded label a row, and some of these rows have several labels.")

    def _check(self, path: File | None, suffixes: Sequence[str]) -> None:
        if path:
            check_output(Path(path), self.corpus.inputs)
            if Path(path).suffix.lower() not in suffixes:
                raise InputError(f"{path}: the name must end in one of {', '.join(suffixes)}.")


def _with_votes(known: Evidence) -> Evidence:
    if known.panel.problem:
        raise IncompleteError(notes.NO_VOTES[known.panel.problem])
    return known


def _with_sets(known: Evidence) -> Evidence:
    """For results by row, people's answers are enough."""
    return known if known.human.judged.any() else _with_votes(known)


def _filler(known: Evidence, fill: str | None) -> Answers | None:
    screen = known.panel.screen
    passed = screen if screen and screen.name not in known.panel.failed else None
    if fill == "student":
        if not (student := known.ranking.student()):
            raise IncompleteError("--fill student learns from a panel or from people. Run `casekit review` first.")
        return student
    if fill and screen and not passed:
        raise IncompleteError(f"--fill local: {screen.name} failed its floors, so it adds nothing to targets.")
    if fill and not screen:
        raise IncompleteError("--fill local needs `local` among the judges, and a run of `casekit judge`.")
    return passed if fill else None
