"""`Study`: one corpus with its store, and everything that can be done with it."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, cast, overload

import pandas as pd

from casekit.asking import commands as asking
from casekit.asking.result import Plan, Run
from casekit.corpus.corpus import Corpus
from casekit.corpus.yamlfile import read_yaml
from casekit.errors import InputError
from casekit.evidence.certification import Floors
from casekit.evidence.headline import Headline, headline
from casekit.evidence.notes import about_answers, headline_notes
from casekit.evidence.prerequisites import labelled, ranked
from casekit.evidence.verdict_table import judges_sets
from casekit.evidence.workspace import File, Workspace
from casekit.judges.protocol import Spending
from casekit.shell import argument
from casekit.tables.frames import as_pandas, is_a_table

if TYPE_CHECKING:  # a feature is imported by its own method, and by no other
    from casekit.audit.result import Audit
    from casekit.calibration.result import Calibration
    from casekit.fixing.result import Fixed
    from casekit.mapping.check import MappingCheck
    from casekit.mapping.result import Drafted
    from casekit.suggest.commands import Suggester
    from casekit.suggest.result import Suggested
    from casekit.taxonomy.graph import Graph
    from casekit.taxonomy.result import Taxonomy
    from casekit.training.leaderboard import Leaderboard
    from casekit.training.targets import Targets
    from casekit.training.transfer.run import Transfer


def load(path: File = "corpus.yaml") -> Study:
    """The study that a corpus.yaml describes.

    Args:
        path: That file, or the folder that holds it.

    Example:
        study = casekit.load("examples")
    """
    path = corpus_file(path)
    return Study(read_yaml(path), path.parent, path)


def corpus_file(path: File) -> Path:
    path = Path(path)
    path = path / "corpus.yaml" if path.is_dir() else path
    if path.suffix.lower() not in (".yaml", ".yml"):
        raise InputError(f"{path} is not a corpus.yaml. To write one for a table, run: casekit init {argument(path)}")
    if not path.exists():
        raise InputError(f"{path} does not exist. To write one, run: casekit init YOUR_DATA_FILE")
    return path


def from_frame(frame: Any, folder: File = ".", **settings: Any) -> Study:
    """A study of a table in memory.

    Args:
        frame: A row for each text, in a pandas or polars DataFrame, an Arrow table or a Hugging Face Dataset.
            Results by row are pandas DataFrames, which keep its index or else count its rows from 0.
        folder: Where the store, `.casekit/`, goes. It is made if it does not exist.
        settings: The keys of corpus.yaml. Without `classes`, they are a ClassLabel's names, or else the labels,
            sorted. `embeddings` and `pred_probs` are arrays or DataFrames, with a row for each of the frame's.

    Example:
        study = casekit.from_frame(frame, classes=["Billing", "Access"], columns={"text": "body"})
    """
    frame = as_pandas(frame)
    settings = {key: as_pandas(value) if is_a_table(value) else value for key, value in settings.items()}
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
        self._workspace = Workspace(settings, folder, file, frame)
        self._suggester: Suggester | None = None

    @property
    def corpus(self) -> Corpus:
        """The checked texts and labels, with the frozen test split if corpus.yaml asks for one."""
        return self._workspace.corpus

    def plan(
        self,
        *,
        judges: Sequence[str] = (),
        sample: int | None = None,
        each_group: bool = False,
        worst: int | None = None,
        unsorted: int | None = None,
        reviewed: bool = False,
        afresh: bool = False,
        seed: int | None = None,
        explain: bool = False,
        engine: str = "process",
        **spending: Any,
    ) -> Plan:
        """What `judge` would call and cost with the same arguments. It loads no model and sends nothing.

        Example:
            print(study.plan(sample=1000).cost)
        """
        options = asking.RunOptions(
            judges, sample, seed, explain, worst, reviewed, False, engine, afresh, unsorted, each_group
        )
        return asking.plan(self._workspace, options, Spending(**spending))

    def judge(
        self,
        *,
        judges: Sequence[str] = (),
        sample: int | None = None,
        each_group: bool = False,
        worst: int | None = None,
        unsorted: int | None = None,
        reviewed: bool = False,
        afresh: bool = False,
        seed: int | None = None,
        explain: bool = False,
        refit: bool = False,
        engine: str = "process",
        **spending: Any,
    ) -> Run:
        """Judge what is not yet judged.

        Args:
            sample: Ask the panel about only so many rows, and estimate the rest.
            each_group: Give each group an equal share of that sample.
            worst: Ask it about so many of the most doubtful texts that have no answer, after 100 random ones.
            unsorted: Ask it about so many of the least certain texts that need a class, for their suggestions.
            reviewed: Ask it only about the texts that people have answered, for `calibrate`.
            afresh: Ask it again about the texts whose replies did not see a class that has been added.
            seed: For the sample and the order of calls.
            explain: Have a hosted judge say why each flagged label is in doubt.
            refit: Fit the local judge to today's rows.
            engine: Where local models run: "process" or "ray".
            spending: The fields of `Spending`. Hosted judges need `yes=True` or `max_cost`.

        Example:
            run = study.judge(sample=1000, max_cost=5)
        """
        options = asking.RunOptions(
            judges, sample, seed, explain, worst, reviewed, refit, engine, afresh, unsorted, each_group
        )
        return asking.judge(self._workspace, options, Spending(**spending))

    def floors(self, *, judges: Sequence[str] = ()) -> Floors:
        """How well each judge tells right labels from wrong, and how far they agree.

        Example:
            {judge.name: judge.status for judge in study.floors().judges}
        """
        labelled(self.corpus)
        evidence = self._workspace.evidence(judges)
        return replace(evidence.panel.certification.result(evidence.panel.ok), notes=about_answers(evidence))

    def calibrate(self, *, judges: Sequence[str] = ()) -> Calibration:
        """Each judge and the panel against people's answers, and the cheapest judges that do as well as any.

        Example:
            study.calibrate().recommended
        """
        from casekit.calibration.result import calibrate

        return calibrate(self._workspace, judges)

    def headline(self, *, judges: Sequence[str] = ()) -> Headline:
        """The overall rate: the judges' and, once they have reviewed rows, people's.

        Example:
            study.headline().human.corrected.rate
        """
        evidence = self._workspace.evidence(judges)
        result = headline(evidence)
        return replace(result, notes=headline_notes(evidence, result))

    def audit(self, *, judges: Sequence[str] = (), rows: File | None = None, by: Sequence[str] = ()) -> Audit:
        """The rates by class, group and period, and their causes.

        Args:
            rows: Also write the table of `Study.rows` to this file.
            by: Further columns of the data to give the rate by.

        Example:
            study.audit(rows="rows.xlsx").by_class
        """
        from casekit.audit.result import run_audit

        return run_audit(self._workspace, judges, rows, by)

    def rows(self, *, judges: Sequence[str] = ()) -> pd.DataFrame:
        """Each label with its verdict, support, chance of being wrong, acceptable classes, cause, route and suggestion.

        Example:
            study.rows().query("verdict == 'unsupported'")
        """
        from casekit.audit.result import noted_rows

        return noted_rows(self._workspace, ranked(self._workspace.evidence(judges)))

    def sets(self) -> pd.DataFrame:
        """Each judge's own set for each row, by id, whether or not it votes; missing where it gave none.

        Example:
            study.sets()["local"].map(len).mean()
        """
        labelled(self.corpus)
        return judges_sets(self._workspace.evidence())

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
        from casekit.training.targets import export_targets

        return export_targets(self._workspace, path, judges, soft, unsupported, fill, dense)

    def graph(
        self,
        *,
        judges: Sequence[str] = (),
        predictions: Sequence[File] = (),
        seed: int = 0,
        graphml: File | None = None,
    ) -> Graph:
        """Which classes are acceptable together, and how that follows each model's confusions.

        Args:
            graphml: Also write the graph to this file.

        Example:
            study.graph().to_networkx()
        """
        from casekit.taxonomy.commands import run_graph

        return run_graph(self._workspace, judges, predictions, seed, graphml)

    def taxonomy(self, *, judges: Sequence[str] = (), rows: File | None = None, merged: File | None = None) -> Taxonomy:
        """Advice on the class list.

        Args:
            rows: Also write the catch-all rows, with their suggestions, to this file.
            merged: Also write a corpus with the advised merges to this folder.

        Example:
            study.taxonomy().mapping
        """
        from casekit.taxonomy.commands import run_taxonomy

        return run_taxonomy(self._workspace, judges, rows, merged)

    @overload
    def map(self) -> MappingCheck: ...

    @overload
    def map(self, to: File | None = None, folder: File | None = None) -> Drafted: ...

    def map(self, to: File | None = None, folder: File | None = None) -> Drafted | MappingCheck:
        """Draft a mapping from the corpus's categories to a class list. With no arguments, check the one that it has.

        Args:
            to: A built-in list's name, a file or a codebook. Without it, the list that the mapping already leads to.
            folder: Where to write corpus.yaml and mapping.csv. Lines that are there stay, and new categories are added.

        Example:
            casekit.load(study.map("mc311", "mapped").corpus).judge()
        """
        from casekit.mapping.check import check_mapping
        from casekit.mapping.commands import draft_mapping

        workspace = self._workspace
        if to is None and folder is None:
            return check_mapping(workspace)
        return draft_mapping(workspace.settings, workspace.folder, workspace.file, to, folder)

    def merge_to(self, size: int, folder: File | None = None, *, judges: Sequence[str] = ()) -> Path:
        """Merge co-acceptable classes, write the coarser corpus, and return the path of its corpus.yaml.

        Args:
            size: The number of classes to end with.
            folder: Where to write it; by default `merged-SIZE`, beside corpus.yaml.

        Example:
            casekit.load(study.merge_to(10)).judge()
        """
        from casekit.taxonomy.commands import merge_to

        return merge_to(self._workspace, judges, size, folder)

    def score(self, *, judges: Sequence[str] = (), predictions: Sequence[File] = (), seed: int = 0) -> Leaderboard:
        """Classifiers' strict and defensible scores, the best first.

        Example:
            study.score(predictions=["run-3.csv"]).models[0].defensible_accuracy
        """
        from casekit.training.leaderboard import score

        return score(self._workspace, judges, predictions, seed)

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
        from casekit.report.commands import report

        return cast("Audit", report(self._workspace, path, judges, predictions, seed, texts, by, bundle))

    def review(
        self,
        *,
        port: int = 0,
        reviewer: str | None = None,
        each_group: bool = False,
        seed: int | None = None,
        judges: Sequence[str] = (),
        ready: Callable[[str], object] = print,
        team: Sequence[str] = (),
        url: str | None = None,
        invite: Callable[[str, str | None], object] = lambda name, link: print(f"{name}: {link or 'as before'}"),
    ) -> None:
        """Serve the review page until interrupted.

        Args:
            port: By default any free one, or the one that the team had.
            reviewer: Who is answering; otherwise the page asks. With a team, the owner's name.
            each_group: Draw equally from each group, for a rate of its own.
            seed: For the draw.
            ready: Is given the page's address.
            team: Colleagues, who get a private link each. Whoever had one and is left out loses it.
            url: The https address of a proxy on this machine, through which they come. It is remembered.
            invite: Is given each colleague's name and link, or None for a link that was given out before.

        Example:
            study.review(ready=webbrowser.open)
        """
        from casekit.review.commands import review

        review(self._workspace, judges, seed, each_group, port, reviewer, team, url, ready, invite)

    def review_out(
        self,
        path: File,
        *,
        rows: int | None = None,
        worst: int | None = None,
        catch_alls: bool = False,
        queue: str = "measure",
        each_group: bool = False,
        seed: int | None = None,
        judges: Sequence[str] = (),
    ) -> int:
        """Write a sheet for a reviewer, and return its number of texts.

        Args:
            path: An .xlsx or .csv file that does not exist yet.
            rows: The size of the sheet: by default 100, or every row that needs a second look.
            worst: Instead, a sheet of so many of the most doubtful labels.
            catch_alls: Instead, a sheet of the rows that need a class.
            queue: Instead, `rows` items of any of the page's queues, such as "second-look".
            each_group: Draw equally from each group, for a rate of its own.
            seed: For the draw. Another one gives further rows.

        Example:
            study.review_out("sheet.xlsx", rows=150)
        """
        from casekit.review.commands import review_out

        return review_out(self._workspace, Path(path), judges, rows, worst, catch_alls, queue, seed, each_group)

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
        from casekit.review.commands import review_in

        return review_in(self._workspace, path, reviewer, gold, random)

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
                "suggested" fills the rows that need a class, and changes no valid label.
            changes: Also list each changed cell in this file.
            columns: Whether to add the two columns that say what a label was, and who changed it.

        Example:
            corrected = study.fix().frame
        """
        from casekit.fixing.output import fix

        return fix(self._workspace, judges, path, accept, changes, columns)

    def suggest(self, texts: Any = None, path: File | None = None, *, max_error: float = 0.05) -> Suggested:
        """A class for each text, and which of them need no person. The texts are not added to the corpus.

        Args:
            texts: One text, a list or Series of them, a table, or a `pathlib.Path` to a file. Labels beside them get
                a `p_wrong`. Without any, the corpus's own rows that need a class.
            path: Also write the result's `frame` to this file.
            max_error: With 95% confidence, at most this share of `auto` rows would be filed otherwise in the long run.

        Example:
            study.suggest(["The street light is out"]).frame["suggested"]
        """
        from casekit.suggest.commands import Suggester

        self._suggester = self._suggester or Suggester(self._workspace)
        return self._suggester.suggest(texts, path, max_error)

    def transfer(self, *, judges: Sequence[str] = (), spending: Spending | None = None, **options: Any) -> Transfer:
        """Train and test across groups.

        Args:
            spending: For hosted models as learners.
            options: The fields of `casekit.Experiment`.

        Example:
            study.transfer(protocols=["cross-group"], targets=["sets"]).arms
        """
        from casekit.training.transfer.experiment import Experiment
        from casekit.training.transfer.run import transfer

        return transfer(self._workspace, judges, Experiment(**options), spending or Spending())
