"""The corrected file, as one download."""

import shutil
from pathlib import Path
from tempfile import TemporaryDirectory

from casekit.review.session import ReviewSession


def corrected_file(session: ReviewSession) -> tuple[str, bytes]:
    """Its name and content, with every answer stored so far. Several files come as a zip."""
    has_files = session.snapshots.latest.evidence.corpus.origin.files
    with TemporaryDirectory() as scratch:
        output = Path(scratch, "corrected" if has_files else "rows.csv")
        [first, *others] = map(Path, session.fix(output).files)
        if others:
            return "corrected.zip", Path(shutil.make_archive(str(output), "zip", output)).read_bytes()
        return f"corrected-{first.name}", first.read_bytes()
