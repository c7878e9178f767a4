"""The corrected file, as one download."""

import shutil
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

from casekit.fixing.output import fix
from casekit.results.evidence import Evidence
from casekit.store.store import Store


def corrected_file(evidence: Evidence, folder: Path) -> tuple[str, bytes]:
    """Its name and content, with every answer stored so far. Several files come as a zip."""
    with closing(Store(folder)) as store, TemporaryDirectory() as scratch:
        evidence = replace(evidence, review=evidence.review.with_answers(store.reviews()))
        output = Path(scratch, "corrected" if evidence.corpus.origin.files else "rows.csv")
        [first, *others] = map(Path, fix(evidence, store, output, False, None, columns=True).files)
        if others:
            return "corrected.zip", Path(shutil.make_archive(str(output), "zip", output)).read_bytes()
        return f"corrected-{first.name}", first.read_bytes()
