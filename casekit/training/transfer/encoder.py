"""A fine-tuned Hugging Face encoder, with the paper's batch size and length."""

import json
import math
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from scipy.sparse import csr_array
from scipy.special import logit

from casekit.judges.local.models import device, fast_bfloat16, pretrained, quiet_transformers, revision, torch_runtime
from casekit.progress import bars, log

_BATCH = 64
_MAX_TOKENS = 64  # the paper's
# Full batches would give a small training set too few steps to learn anything, so they shrink to reach this many.
_MIN_STEPS = 300
_MIN_BATCH = 8
_CPU_PIECE = 16  # on a CPU, pieces of like length give the same gradient with far less padding


@dataclass
class Encoder:
    model: str
    classes: tuple[str, ...]
    epochs: int
    learning_rate: float
    learns = True

    @property
    def identity(self) -> str:
        weights = revision(self.model, lambda name: pretrained(quiet_transformers().AutoConfig.from_pretrained, name))
        settings = json.dumps([self.classes, self.epochs, self.learning_rate])
        return f"encoder {weights} on {torch_runtime()}, {settings}"

    def fit(self, texts: Sequence[str], targets: np.ndarray | csr_array, seed: int) -> None:
        """Cross-entropy for a class a row, binary cross-entropy for multi-hot targets."""
        import torch

        torch.manual_seed(seed)
        self._load(targets)
        batches = self._batches(len(texts), seed)
        optimiser = torch.optim.AdamW(self._network.parameters(), lr=self.learning_rate, fused=True)
        schedule = torch.optim.lr_scheduler.LinearLR(optimiser, 1, 0, len(batches))
        self._network.train()
        with bars() as new_bar:
            advance = new_bar(self.model, len(batches))
            for rows in batches:
                self._backward(texts, targets, rows)
                torch.nn.utils.clip_grad_norm_(self._network.parameters(), 1)
                optimiser.step()
                schedule.step()
                optimiser.zero_grad()
                advance(1)
        self._network.eval()

    def _load(self, targets: np.ndarray | csr_array) -> None:
        """The pretrained model, with a new head for these targets."""
        import torch

        library = quiet_transformers()
        multi_label = targets.ndim == 2
        self._tokenizer = pretrained(library.AutoTokenizer.from_pretrained, self.model)
        self._network = pretrained(
            library.AutoModelForSequenceClassification.from_pretrained,
            self.model,
            id2label=dict(enumerate(self.classes)),
            label2id={name: k for k, name in enumerate(self.classes)},
            problem_type="multi_label_classification" if multi_label else "single_label_classification",
            ignore_mismatched_sizes=True,
            dtype=torch.float32,
        ).to(device())
        if multi_label:  # starting at the base rate spares a short run from spending its steps on learning that
            head = [layer for layer in self._network.modules() if isinstance(layer, torch.nn.Linear)][-1]
            if head.bias is not None:
                torch.nn.init.constant_(head.bias, float(logit(min(0.5, targets.mean()))))

    def _batches(self, row_count: int, seed: int) -> list[np.ndarray]:
        """The rows of each step, through all the epochs."""
        rng = np.random.default_rng(seed)
        batch_size = int(np.clip(row_count * self.epochs // _MIN_STEPS, _MIN_BATCH, _BATCH))
        steps = math.ceil(row_count / batch_size)
        batches = [rows for _ in range(self.epochs) for rows in np.array_split(rng.permutation(row_count), steps)]
        if len(batches) < _MIN_STEPS:
            log.warning("%s gets only %s steps and may barely learn; raise --epochs.", self.model, len(batches))
        return batches

    def _backward(self, texts: Sequence[str], targets: np.ndarray | csr_array, rows: np.ndarray) -> None:
        """Accumulate the gradient of the mean loss over `rows`."""
        import torch

        rows = rows[np.argsort([len(texts[i]) for i in rows], kind="stable")]
        pieces = math.ceil(len(rows) / _CPU_PIECE) if device() == "cpu" else 1
        for piece in np.array_split(rows, pieces):
            chosen: Any = targets[piece]
            labels = torch.tensor(chosen.toarray()).float() if targets.ndim == 2 else torch.tensor(chosen).long()
            with torch.autocast(device(), torch.bfloat16, enabled=fast_bfloat16()):
                output = self._network(**self._inputs([texts[i] for i in piece]), labels=labels.to(device()))
            (output.loss * len(piece) / len(rows)).backward()

    def predict(self, texts: Sequence[str]) -> np.ndarray:
        import torch

        with torch.inference_mode():
            batches = (self._inputs(texts[start : start + _BATCH]) for start in range(0, len(texts), _BATCH))
            return np.concatenate([self._network(**batch).logits.argmax(1).cpu().numpy() for batch in batches])

    def save(self, folder: Path) -> None:
        self._network.save_pretrained(folder)
        self._tokenizer.save_pretrained(folder)

    def _inputs(self, texts: Sequence[str]) -> Any:
        batch = self._tokenizer(list(texts), truncation=True, max_length=_MAX_TOKENS, padding=True, return_tensors="pt")
        return batch.to(device())
