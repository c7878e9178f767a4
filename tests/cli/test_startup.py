"""Quick commands import no heavy library."""

import subprocess
import sys

from tests.support import planted


def test_help_and_a_dry_run_load_nothing_heavy(write):
    write(planted.corpus(10), classes=planted.CLASSES)
    for arguments, heavy in [
        (["--help"], ["pandas", "numpy", "rich"]),
        (["judge", "--dry-run"], ["torch", "sklearn", "litellm"]),
    ]:
        run = subprocess.run(
            [sys.executable, "-X", "importtime", "-m", "casekit", *arguments], capture_output=True, text=True
        )
        assert run.returncode == 0
        assert not [name for name in heavy if f" {name}\n" in run.stderr]
