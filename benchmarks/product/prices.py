"""What a rate and a cleaned file cost, by the plan: python -m benchmarks.product.prices DATA

The texts and classes are Gainesville's. Nothing is sent.
"""

from tempfile import TemporaryDirectory

import casekit
from benchmarks.common import data_folder
from benchmarks.corpora import gainesville

PANEL = ["openai/gpt-6-luna", "anthropic/claude-haiku-5-5", "gemini/gemini-3.5-flash-lite"]
ROWS = 10_000

if __name__ == "__main__":
    frame = gainesville(data_folder())[["text", "label"]].sample(ROWS, replace=True, random_state=0, ignore_index=True)
    frame["text"] += " #" + frame.index.astype(str)  # a repeated text would be paid for once
    with TemporaryDirectory() as folder:
        study = casekit.from_frame(frame, folder, judges=PANEL, strip=False)
        for options in ({"sample": 1000}, {"worst": ROWS // 4}, {}):
            direct, batch = (study.plan(batch=batch, **options) for batch in (False, True))
            likely = f"{direct.calls:,} calls: ${direct.cost:,.2f}, or ${batch.cost:,.2f} in batches"
            print(options or "every row", likely, f"(at most ${direct.most_cost:,.2f} and ${batch.most_cost:,.2f})")
