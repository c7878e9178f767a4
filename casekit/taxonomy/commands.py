"""`graph` and `taxonomy`, and writing a corpus with merged classes."""

from collections.abc import Mapping, Sequence
from contextlib import closing
from dataclasses import replace
from pathlib import Path

from casekit.corpus.merging import merged_files
from casekit.evidence.evidence import Evidence
from casekit.evidence.predictions import read_predictions
from casekit.evidence.prerequisites import labelled, voted
from casekit.evidence.workspace import File, Workspace
from casekit.store.design import save_design
from casekit.store.store import Store
from casekit.tables.writing import write_graphml, write_table, write_yaml
from casekit.taxonomy.graph import Graph, agglomerated, graph, graph_notes
from casekit.taxonomy.result import Taxonomy, catch_all_rows, taxonomy
from casekit.taxonomy.sentences import advice_notes

_SETTINGS = "corpus.yaml"  # of a merged corpus, and so its dataset_id


def run_graph(
    workspace: Workspace, judges: Sequence[str], predictions: Sequence[File], seed: int, graphml: File | None
) -> Graph:
    evidence = voted(workspace.evidence(judges))
    models = read_predictions(workspace, predictions)
    result = graph(evidence, models, seed)
    if graphml:
        write_graphml(result.to_networkx(), Path(graphml), [*workspace.corpus.inputs, *map(Path, predictions)])
    return replace(result, notes=graph_notes(evidence, models, result))


def run_taxonomy(workspace: Workspace, judges: Sequence[str], rows: File | None, merged: File | None) -> Taxonomy:
    path = workspace.output(rows)
    labelled(workspace.corpus)
    evidence = workspace.evidence(judges)
    result = taxonomy(evidence)
    if path:
        write_table(catch_all_rows(evidence), path, workspace.corpus.inputs, excel=True)
    if merged and result.merges:
        _write_merged(workspace, evidence, result.mapping, Path(merged))
    return replace(result, notes=advice_notes(evidence))


def merge_to(workspace: Workspace, judges: Sequence[str], size: int, name: File | None) -> Path:
    evidence = voted(workspace.evidence(judges))
    folder = Path(name) if name else workspace.folder / f"merged-{size}"
    return _write_merged(workspace, evidence, agglomerated(evidence, size), folder)


def _write_merged(workspace: Workspace, evidence: Evidence, mapping: Mapping[str, str], folder: Path) -> Path:
    corpus = workspace.corpus
    contents = merged_files(corpus, mapping, dict(workspace.settings), workspace.folder, folder)
    write_yaml({folder / name: content for name, content in contents.items()})
    with workspace.opened() as store, closing(Store(folder / ".casekit", corpus.inputs)) as merged:
        _hand_on(evidence, store, merged)
        workspace.keep_context(merged)
    return folder / _SETTINGS


def _hand_on(evidence: Evidence, store: Store, to: Store) -> None:
    """Copy people's answers and their draw to the store of a corpus that is derived from this one."""
    ours = [review for review in store.log.of_people() if review.dataset_id in (None, evidence.corpus.dataset_id)]
    if ours:
        to.log.append(review if review.dataset_id is None else review._replace(dataset_id=_SETTINGS) for review in ours)
    for survey in filter(None, [evidence.queue, evidence.gold]):
        save_design(survey.design, _SETTINGS, to)
    to.add_corrections(store.corrections()[::-1])
