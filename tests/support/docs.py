"""The examples in the docs, for tests to run as they stand."""

import re

from tests.conftest import ROOT


def python_blocks(page):
    return re.findall(r"```python\n(.*?)```", (ROOT / "docs" / page).read_text(), re.S)
