"""`Study`: one corpus with its store, and everything that can be done with it."""

import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from casekit.analysis.targets import class_lists
from casekit.asking import commands as asking
from casekit.bundle.record import open_bundle, with_valid_pins
from casekit.corpus.cleaning.stripping import cleaned
from casekit.corpus.config import Strip
from casekit.corpus.corpus import Corpus
from casekit.corpus.load import load_corpus, source_columns
from casekit.corpus.merging import merged_files
from casekit.corpus.yamlfile import read_yaml
from casekit.errors import InputError, listed
from casekit.files import check_output
from casekit.fixing.output import fix
from casekit.judges.protocol import Budget, Request, Spending
from casekit.loading import read_answers, read_descriptions, read_evidence, read_records
from casekit.output import notes, prerequisites
from casekit.output.notebook import displayable
from casekit.results.audit import Audit, audit
from casekit.results.calibration import Calibration, calibration
from casekit.results.causes import causes
from casekit.results.certification import Floors
from casekit.results.corrections import Fixed
from casekit.results.evidence import Evidence
from casekit.results.headline import Headline, headline
from casekit.results.predictions import Models, load_predictions
from casekit.results.runs import Plan, Run
from casekit.results.score import Leaderboard, leaderboard
from casekit.results.targets import Targets, targets
from casekit.results.verdict_table import verdict_table
from casekit.sampling.splits import frozen_split, is_test
from casekit.shell import argument
from casekit.store.kept_strip import found_strip, keep_strip
from casekit.store.store import Store
from casekit.store.upgrade.adoption import adopt_older_formats, with_stored_spellings
from casekit.tables import writing
from casekit.tables.table import data_files
from casekit.transfer.predictions import stored_predictions

if TYPE_CHECKING:  # imported where they are used: they load scikit-learn, networkx or jinja2
    from casekit.results.graph import Graph
    from casekit.results.taxonomy import Taxonomy
    from casekit.review.session import ReviewSession
    from casekit.transfer.run import Transfer

File = Path | str


def load(path: File = "corpus.yaml") -> "Study":
    """The study that a corpus.yaml describes.

    Args:
        path: That file, or the folder that holds it.

    Example:
        study = casekit.load("examples")
    """
    path = Path(path)
    path = path / "corpus.yaml" if path.is_dir() else path
    if path.suffix.lower() not in (".yaml", ".yml"):
        raise InputError(f"{path} is not a corpus.yaml. To write one for a table, run: casekit init {argument(path)}")
    if not path.exists():
        raise InputError(f"{path} does not exist. To write one, run: casekit init YOUR_DATA_FILE")
    return Study(read_yaml(path), path.parent, path)


def from_frame(frame: pd.DataFrame, folder: File = ".", **settings: Any) -> "Study":
    """A study of a DataFrame.

    Args:
        frame: A row for each text. Results by row keep its index.
        folder: Where the store, `.casekit/`, goes. It is made if it does not exist.
        settings: The keys of corpus.yaml. Without `classes`, they are the labels, sorted. `embeddings` and
            `pred_probs` are arrays or DataFrames, with a row for each of the frame's.

    Example:
        study = casekit.from_frame(frame, classes=["Billing", "Access"], columns={"text": "body"})
    """
    try:
        Path(folder).mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"{folder} cannot be the folder for the store: {error.strerror}. Name another.") from error
    return Study(settings, Path(folder), frame=frame)


class Study:
    """Get one from `load` or `from_frame`. Methods are named after the commands.

    Where a method takes `judges`, that is a list of names which narrows the panel, as --judge does. `predictions`
    are files with an id and a column for each model, and `seed` is for whatever is resampled.

    Example:
        study = casekit.load()
        study.judge()
        worst = study.rows().nlargest(20, "p_wrong")
    """

    def __init__(
        self, settings: Mapping[str, Any], folder: Path, file: Path | None = None, frame: pd.DataFrame | None = None
    ) -> None:
        self._settings = settings
        self._folder = folder
        self._file = file
        self._frame = None if frame is None else frame.copy(deep=False)  # so that the caller's edits move no row
        as_read = load_corpus(settings, folder, file, self._frame)
        self._store = Store(folder / ".casekit", as_read.inputs)
        if as_read.config.bundle:
            as_read, self._store = open_bundle(as_read, folder)
        self._as_read = replace(as_read, cache=self._store.cache)
        self._stamps_when_read = self._file_stamps()
        self._cached: tuple[Any, Evidence] | None = None

    @cached_property
    def _found(self) -> Strip:
        with closing(self._store):
            return found_strip(self._as_read, self._store)

    @cached_property
    def _loaded(self) -> Corpus:
        with closing(self._store):
            return cleaned(with_stored_spellings(self._as_read, self._store), self._found)

    @cached_property
    def corpus(self) -> Corpus:
        """The checked texts and labels, with the frozen test split if corpus.yaml asks for one."""
        corpus = self._loaded
        if not corpus.config.split or "split" in corpus.rows:
            return corpus
        with self._opened() as store:
            test = np.flatnonzero(frozen_split(corpus, store, corpus.config.split))
        split = np.where(corpus.texts.index.isin(test), "test", "train")
        return replace(corpus, texts=corpus.texts.assign(split=split))

    def plan(
        self,
        *,
        judges: Sequence[str] = (),
        sample: int | None = None,
        worst: int | None = None,
        reviewed: bool = False,
        seed: int | None = None,
        explain: bool = False,
        engine: str = "process",
        **spending: Any,
    ) -> Plan:
        """What `judge` would call and cost with the same arguments. It loads no model and sends nothing.

        Example:
            print(study.plan(sample=1000).cost)
        """
        with self._opened() as store:
            terms = Spending(**spending)
            request = Request(self._loaded, store, terms, Budget.of(terms), seed=seed or 0, engine=engine)
            return displayable(asking.plan(request, asking.RunOptions(judges, sample, seed, explain, worst, reviewed)))

    def judge(
        self,
        *,
        judges: Sequence[str] = (),
        sample: int | None = None,
        worst: int | None = None,
        reviewed: bool = False,
        seed: int | None = None,
        explain: bool = False,
        refit: bool = False,
        engine: str = "process",
        **spending: Any,
    ) -> Run:
        """Judge what is not yet judged.

        Args:
            sample: Ask the panel about only so many rows, and estimate the rest.
            worst: Ask it about so many of the most doubtful texts that have no answer, after 100 random ones.
            reviewed: Ask it only about the texts that people have answered, for `calibrate`.
            seed: For the sample and the order of calls.
            explain: Have a hosted judge say why each flagged label is in doubt.
            refit: Fit the local judge to today's rows.
            engine: Where local models run: "process" or "ray".
            spending: The fields of `Spending`. Hosted judges need `yes=True` or `max_cost`.

        Example:
            run = study.judge(sample=1000, max_cost=5)
        """
        self._store.cache.prepare()
        corpus = self.corpus
        with self._opened(to_write=True) as store:
            terms = Spending(**spending)
            request = Request(corpus, store, terms, Budget.of(terms), seed=seed or 0, refit=refit, engine=engine)
            return displayable(asking.judge(request, asking.RunOptions(judges, sample, seed, explain, worst, reviewed)))

    def floors(self, *, judges: Sequence[str] = ()) -> Floors:
        """How well each judge tells right labels from wrong, and how far they agree.

        Example:
            {judge.name: judge.status for judge in study.floors().judges}
        """
        evidence = self._evidence(judges)
        return displayable(
            replace(evidence.panel.certification.summary(evidence.panel.ok), notes=notes.about_answers(evidence))
        )

    def calibrate(self, *, judges: Sequence[str] = ()) -> Calibration:
        """Each judge and the panel against people's answers, and the cheapest judges that do as well as any.

        Example:
            study.calibrate().recommended
        """
        evidence = self._evidence(judges)
        return displayable(replace(self._calibration(evidence), notes=notes.about_people(evidence)))

    def headline(self, *, judges: Sequence[str] = ()) -> Headline:
        """The overall rate: the judges' and, once they have reviewed rows, people's.

        Example:
            study.headline().human.corrected.rate
        """
        evidence = self._evidence(judges)
        result = headline(evidence)
        return displayable(replace(result, notes=notes.headline(evidence, result)))

    def audit(self, *, judges: Sequence[str] = (), rows: File | None = None, by: Sequence[str] = ()) -> Audit:
        """The rates by class, group and period, and their causes.

        Args:
            rows: Also write the table of `Study.rows` to this file.
            by: Further columns of the data to give the rate by.

        Example:
            study.audit(rows="rows.xlsx").by_class
        """
        self._check(rows, writing.TABLES)
        columns = source_columns(self.corpus, by)
        evidence = self._evidence(judges)
        if rows and evidence.shown.ranked:
            writing.write_table(verdict_table(evidence, causes(evidence)), Path(rows), self.corpus.inputs, excel=True)
        result = audit(evidence, columns)
        return displayable(replace(result, notes=notes.headline(evidence, result)))

    def rows(self, *, judges: Sequence[str] = ()) -> pd.DataFrame:
        """Each label with its verdict, support, chance of being wrong, acceptable classes, cause, route and suggestion.

        Example:
            study.rows().query("verdict == 'unsupported'")
        """
        evidence = prerequisites.ranked(self._evidence(judges))
        return verdict_table(evidence, causes(evidence))

    def sets(self) -> pd.DataFrame:
        """Each judge's own set for each row, by id, whether or not it votes; missing where it gave none.

        Example:
            study.sets()["local"].map(len).mean()
        """
        corpus = self.corpus
        chosen = self._evidence(()).panel.certification.chosen
        by_row = [judge.take(corpus.labels.first) for judge in chosen]
        sets = {judge.name: class_lists(judge.accept, corpus.rubric.names, ~judge.answered) for judge in by_row}
        return pd.DataFrame(sets, index=corpus.rows["id"])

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
        """Multi-hot training targets.

        Args:
            path: Also write them to this file.
            soft: Give each class its share of the votes or, with no answer, move the p_wrong to the suggestion.
            unsupported: What becomes of a rejected label: "keep", "drop" its row, or "replace" it.
            fill: Give sets to the rows that nobody answered, from the "local" judge or a "student" of the answers.
            dense: Give the `targets` column even past 100 classes.

        Example:
            y = numpy.stack(study.export_targets().frame["targets"])
        """
        if unsupported not in ("keep", "drop", "replace") or fill not in (None, "local", "student"):
            raise InputError("--unsupported is keep, drop or replace; --fill is local or student.")
        self._check(path, writing.TABLES)
        evidence = prerequisites.for_targets(self._evidence(judges).holding_out(is_test(self.corpus)), unsupported)
        result = targets(evidence, soft, unsupported, prerequisites.filler(evidence, fill), fill, dense)
        if path:
            writing.write_table(result.frame, Path(path), self.corpus.inputs, result.classes)
        return displayable(replace(result, notes=notes.targets(evidence, result, unsupported)))

    def graph(
        self,
        *,
        judges: Sequence[str] = (),
        predictions: Sequence[File] = (),
        seed: int = 0,
        graphml: File | None = None,
    ) -> "Graph":
        """Which classes are acceptable together, and how that follows each model's confusions.

        Args:
            graphml: Also write the graph to this file.

        Example:
            study.graph().to_networkx()
        """
        from casekit.results.graph import graph

        evidence = prerequisites.voted(self._evidence(judges))
        models = self._models(predictions)
        result = graph(evidence, models, seed)
        if graphml:
            writing.write_graphml(result.to_networkx(), Path(graphml), [*self.corpus.inputs, *map(Path, predictions)])
        return displayable(replace(result, notes=notes.graph(evidence, models, result)))

    def taxonomy(
        self, *, judges: Sequence[str] = (), rows: File | None = None, merged: File | None = None
    ) -> "Taxonomy":
        """Advice on the class list.

        Args:
            rows: Also write the catch-all rows, with their suggestions, to this file.
            merged: Also write a corpus with the advised merges to this folder.

        Example:
            study.taxonomy().mapping
        """
        from casekit.results.taxonomy import catch_all_rows, taxonomy

        self._check(rows, writing.TABLES)
        evidence = self._evidence(judges)
        result = taxonomy(evidence)
        if rows:
            writing.write_table(catch_all_rows(evidence), Path(rows), self.corpus.inputs, excel=True)
        if merged and result.merges:
            self._write_merged(evidence, result.mapping, Path(merged))
        return displayable(replace(result, notes=notes.taxonomy(evidence)))

    def merge_to(self, size: int, folder: File | None = None, *, judges: Sequence[str] = ()) -> Path:
        """Merge co-acceptable classes, write the coarser corpus, and return the path of its corpus.yaml.

        Args:
            size: The number of classes to end with.
            folder: Where to write it; by default `merged-SIZE`, beside corpus.yaml.

        Example:
            casekit.load(study.merge_to(10)).judge()
        """
        from casekit.results.graph import agglomerated

        evidence = prerequisites.voted(self._evidence(judges))
        folder = Path(folder) if folder else self._folder / f"merged-{size}"
        return self._write_merged(evidence, agglomerated(evidence, size), folder)

    def score(self, *, judges: Sequence[str] = (), predictions: Sequence[File] = (), seed: int = 0) -> Leaderboard:
        """Classifiers' strict and defensible scores, the best first.

        Example:
            study.score(predictions=["run-3.csv"]).models[0].defensible_accuracy
        """
        prerequisites.one_label_a_row(self.corpus, "score")
        evidence = self._evidence(judges)
        models = self._models(predictions)
        board = leaderboard(evidence, models, seed)
        return displayable(replace(board, notes=notes.leaderboard(evidence, models, board)))

    def report(
        self,
        path: File | None = None,
        *,
        judges: Sequence[str] = (),
        predictions: Sequence[File] = (),
        seed: int = 0,
        texts: bool = True,
        by: Sequence[str] = (),
        bundle: File | None = None,
    ) -> Audit:
        """Write the HTML report, and return the audit in it.

        Args:
            path: An .html file.
            texts: If false, it holds nothing from any one row.
            by: Further columns of the data to give the rate by.
            bundle: A folder for methods, figures, tables, and a corpus that gives the same figures anywhere.

        Example:
            study.report("report.html", texts=False)
        """
        from casekit.bundle.writing import check_folder, write_bundle
        from casekit.output.report import write_report
        from casekit.output.report_data import as_shown, gather, naming_nobody
        from casekit.transfer.run import last_transfer

        if not (path or bundle):
            raise InputError("Name an .html file, or a folder as `bundle`.")
        self._check(path, (".html", ".htm"))
        if bundle:
            check_folder(Path(bundle), self.corpus)
        columns = source_columns(self.corpus, by if texts else naming_nobody(self.corpus, by))
        evidence = self._evidence(judges)
        models = self._models(predictions)
        with self._opened() as store:
            experiment = last_transfer(evidence, store)
            descriptions = read_descriptions(self.corpus, store)
        against_people = self._calibration(evidence) if evidence.calibrated else None
        report = gather(evidence, models, against_people, experiment, descriptions, columns, seed, texts)
        inputs = [*self.corpus.inputs, *map(Path, predictions)]
        shown = as_shown(report)
        if path:
            write_report(shown, Path(path), inputs)
        if bundle:
            with self._opened() as store:
                write_bundle(Path(bundle), shown, evidence, models, columns, descriptions, store, inputs)
        return displayable(report.audit)

    def review(
        self,
        *,
        port: int = 0,
        reviewer: str | None = None,
        seed: int | None = None,
        judges: Sequence[str] = (),
        ready: Callable[[str], object] = print,
    ) -> None:
        """Serve the review page until interrupted.

        Args:
            port: By default any free one.
            reviewer: Who is answering; otherwise the page asks.
            seed: For the draw.
            ready: Is given the page's address.

        Example:
            study.review(ready=webbrowser.open)
        """
        from casekit.review.server import review_server

        with closing(self._review_session(judges, seed)) as session:
            server, address = review_server(session, port, reviewer)
            ready(address)
            server.serve_forever()  # which returns on Ctrl-C

    def review_out(
        self,
        path: File,
        *,
        rows: int | None = None,
        worst: int | None = None,
        catch_alls: bool = False,
        queue: str = "measure",
        seed: int | None = None,
        judges: Sequence[str] = (),
    ) -> int:
        """Write a sheet for a reviewer, and return its number of texts.

        Args:
            path: An .xlsx or .csv file that does not exist yet.
            rows: The size of the sheet: by default 100, or every row that needs a second look.
            worst: Instead, a sheet of so many of the most doubtful labels.
            catch_alls: Instead, a sheet of catch-all rows.
            queue: Instead, `rows` items of any of the page's queues, such as "second-look".
            seed: For the draw. Another one gives further rows.

        Example:
            study.review_out("sheet.xlsx", rows=150)
        """
        from casekit.review.exchange import send_out
        from casekit.review.queues import QUEUES

        self._check(path, (".xlsx", ".csv"))
        if Path(path).exists():
            raise InputError(f"{path} exists, and may hold someone's answers. Choose another name.")
        evidence = self._evidence(judges)
        if catch_alls:
            queue = "catch-alls"
            rows = len(self.corpus.texts)
        elif worst:
            queue = "fix"
            rows = worst
        elif rows is None:
            rows = len(self.corpus.labels) if queue == "second-look" else 100
        if queue not in QUEUES or rows < 1:
            raise InputError(f"--queue is one of {listed(QUEUES)}, and --rows is 1 or more.")
        with self._opened(to_write=True) as store:
            return send_out(
                prerequisites.ranked(evidence) if queue == "fix" else evidence, store, Path(path), queue, rows, seed
            )

    def review_in(
        self, path: File | Sequence[File], *, reviewer: str | None = None, gold: str | None = None, random: bool = False
    ) -> int:
        """Store the answers in a returned sheet, or in a table with `id` and `gold`, and return how many it had.

        Args:
            path: One file or a list of them. If any has a fault, nothing is stored.
            reviewer: Who answered, if the sheet does not say.
            gold: The column of gold answers, if it has another name.
            random: Whether the rows with gold are a simple random sample. They then give a rate.

        Example:
            study.review_in("sheet.xlsx", reviewer="first")
        """
        from casekit.review.exchange import read_back, take_back
        from casekit.review.gold import is_a_sheet, read_gold, take_gold

        paths = [Path(path)] if isinstance(path, str | os.PathLike) else [*map(Path, path)]
        tables = [file for file in paths if gold or not is_a_sheet(file)]
        if random and tables != paths:
            raise InputError("--random is for a table of gold. casekit knows how its own sheets were drawn.")
        evidence = self._evidence(())
        with self._opened():
            sheets = [read_back(evidence, file, reviewer) for file in paths if file not in tables]
            answers = read_gold(evidence, tables, gold or "gold", random) if tables else None
        for sheet in sheets:
            evidence = self._evidence(())  # with the second looks on the sheets before it
            with self._opened() as store:
                take_back(evidence, store, sheet)
        if answers:  # last, since gold replaces other answers
            with self._opened() as store:
                take_gold(evidence, store, answers, reviewer)
        return sum(len(sheet.answers) for sheet in sheets) + (answers.answers if answers else 0)

    def fix(
        self,
        path: File | None = None,
        *,
        accept: str | None = None,
        changes: File | None = None,
        columns: bool = True,
        judges: Sequence[str] = (),
    ) -> Fixed:
        """The source as it is now, with the labels that people corrected, and nothing else changed.

        Args:
            path: The corrected file, or a folder for each input in its own format. Without it, the result's `frame`.
            accept: "panel" also takes those of the panel's changes that are twice as likely to mend as to break.
            changes: Also list each changed cell in this file.
            columns: Whether to add the two columns that say what a label was, and who changed it.

        Example:
            corrected = study.fix().frame
        """
        if accept not in (None, "panel"):
            raise InputError("--accept takes only `panel`. The local judge's word alone changes no label.")
        self._check(changes, writing.TABLES)
        study = self._reread() if self._is_outdated() or self._as_read.origin.changed_files() else self
        evidence = study._evidence(judges)
        if accept:
            prerequisites.panel(evidence)
        output, listing = (Path(name) if name else None for name in (path, changes))
        with study._opened() as store:
            fixed = fix(evidence, store, output, bool(accept), listing, columns)
        return displayable(replace(fixed, notes=notes.fixed(evidence, fixed, columns)))

    def transfer(self, *, judges: Sequence[str] = (), spending: Spending | None = None, **options: Any) -> "Transfer":
        """Train and test across groups.

        Args:
            spending: For hosted models as learners.
            options: The fields of `casekit.Experiment`.

        Example:
            study.transfer(protocols=["cross-group"], targets=["sets"]).arms
        """
        from casekit.transfer.experiment import Experiment
        from casekit.transfer.run import keep_transfer, transfer

        prerequisites.one_label_a_row(self.corpus, "transfer")
        experiment = Experiment(**options)
        evidence = self._evidence(judges)
        with self._opened(to_write=True), self._store.locked():
            result, caveats = transfer(evidence, self._store, experiment, spending or Spending())
            result = replace(result, notes=notes.transfer(evidence, experiment, caveats))
            keep_transfer(result, evidence, self._store)
        return displayable(result)

    @contextmanager
    def _opened(self, to_write: bool = False) -> Iterator[Store]:
        with closing(self._store):
            adopt_older_formats(self._loaded, self._store, lambda: read_answers(self._loaded, self._store))
            if to_write:
                keep_strip(self._as_read, self._found, self._store)
            yield self._store

    def _evidence(self, judges: Sequence[str]) -> Evidence:
        """Read once, and again only when the store or a plug-in's file has changed."""
        corpus = self.corpus
        code = [path.stat().st_mtime_ns for judge in corpus.config.judges for path in judge.files() if path.exists()]
        state = tuple(judges), self._store.stamp(), code
        if self._cached is None or self._cached[0] != state:
            with self._opened() as store:
                self._cached = state, read_evidence(with_valid_pins(corpus, store, judges), store, judges)
        return self._cached[1]

    def _calibration(self, evidence: Evidence) -> Calibration:
        with self._opened() as store:
            return calibration(evidence, read_records(self.corpus, store))

    def _review_session(self, judges: Sequence[str] = (), seed: int | None = None) -> "ReviewSession":
        """It follows the files: once one of them has changed, it reads a new study."""
        from casekit.review.session import ReviewSession
        from casekit.review.snapshot import StudyAccess

        study = self
        as_read = self._stamps_when_read

        def read() -> Evidence:
            nonlocal study, as_read
            stamps = study._file_stamps()  # before the reading, during which a file may be saved again
            if stamps != as_read:
                study = self._reread()
                as_read = stamps
            return study._evidence(judges)

        def keep(store: Store) -> None:
            keep_strip(study._as_read, study._found, store)

        def fix(path: Path) -> Fixed:
            return self._reread().fix(path, judges=judges)  # a study of its own, since it runs in another thread

        def judge(names: Sequence[str]) -> Run:
            return self._reread().judge(judges=names)

        source = StudyAccess(read, lambda: study._file_stamps(), keep, fix, judge, self._file)
        return ReviewSession(source, self._store.another(), seed)

    def _reread(self) -> "Study":
        settings = read_yaml(self._file) if self._file else self._settings
        return Study(settings, self._folder, self._file, self._frame)

    def _is_outdated(self) -> bool:
        return self._file_stamps() != self._stamps_when_read

    def _file_stamps(self) -> dict[Path, tuple[int, int]]:
        """Each input's time and size, those that have come to match a pattern included."""
        paths = [*self._as_read.inputs, *data_files(self._as_read.config.data, self._folder)]
        return {path: (path.stat().st_mtime_ns, path.stat().st_size) for path in paths if os.path.isfile(path)}

    def _models(self, files: Sequence[File]) -> Models:
        corpus = self.corpus
        if files or corpus.config.predictions:
            prerequisites.one_label_a_row(corpus, "predictions")
        if corpus.labels.several_a_row:  # any that `transfer` stored are from before the rows had several
            return Models({}, {})
        with self._opened() as store:
            return load_predictions(corpus, stored_predictions(corpus, store), [*map(Path, files)])

    def _write_merged(self, evidence: Evidence, mapping: Mapping[str, str], folder: Path) -> Path:
        from casekit.review.exchange import hand_on

        contents = merged_files(self.corpus, mapping, dict(self._settings), self._folder, folder)
        writing.write_yaml({folder / name: content for name, content in contents.items()})
        with self._opened() as store, closing(Store(folder / ".casekit", self.corpus.inputs)) as merged:
            hand_on(evidence, store, merged, "corpus.yaml")
            keep_strip(self._as_read, self._found, merged)
        return folder / "corpus.yaml"

    def _check(self, path: File | None, suffixes: Sequence[str]) -> None:
        if path:
            check_output(Path(path), self.corpus.inputs)
            if Path(path).suffix.lower() not in suffixes:
                raise InputError(f"{path}: the name must end in one of {', '.join(suffixes)}.")
