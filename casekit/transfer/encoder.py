"""A fine-tuned Hugging Face encoder, with the paper's batch size and length."""

import json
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
_LEAST_BATCH = 8
_CPU_PIECE = 16
_TOKENS = 64
_FEW_STEPS = 300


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

        library, sets = quiet_transformers(), targets.ndim == 2
        torch.manual_seed(seed)
        self._tokenizer = pretrained(library.AutoTokenizer.from_pretrained, self.model)
        self._network = pretrained(
            library.AutoModelForSequenceClassification.from_pretrained,
            self.model,
            id2label=dict(enumerate(self.classes)),
            label2id={name: k for k, name in enumerate(self.classes)},
            problem_type="multi_label_classification" if sets else "single_label_classification",
            ignore_mismatched_sizes=True,
            dtype=torch.float32,
        ).to(device())
        if sets:  # starting at the base rate spares a short run from spending its steps on learning that
            head = [layer for layer in self._network.modules() if isinstance(layer, torch.nn.Linear)][-1]
            if head.bias is not None:
                torch.nn.init.constant_(head.bias, float(logit(min(0.5, targets.mean()))))
        rng = np.random.default_rng(seed)
        # Full batches would give a small training set too few steps to learn anything.
        steps = -(-len(texts) // int(np.clip(len(texts) * self.epochs // _FEW_STEPS, _LEAST_BATCH, _BATCH)))
        batches = [rows for _ in range(self.epochs) for rows in np.array_split(rng.permutation(len(texts)), steps)]
        if len(batches) < _FEW_STEPS:
            log.warning("%s gets only %s steps and may barely learn; raise --epochs.", self.model, len(batches))
        optimiser = torch.optim.AdamW(self._network.parameters(), lr=self.learning_rate, fused=True)
        schedule = torch.optim.lr_scheduler.LinearLR(optimiser, 1, 0, len(batches))
        self._network.train()
        with bars() as new_bar:
            advance = new_bar(self.model, len(batches))
            for rows in batches:
                # On a CPU, pieces of like length give the same gradient with far less padding.
                rows = rows[np.argsort([len(texts[i]) for i in rows], kind="stable")]
                for piece in np.array_split(rows, -(-len(rows) // _CPU_PIECE) if device() == "cpu" else 1):
                    chosen: Any = targets[piece]
                    labels = torch.tensor(chosen.toarray()).float() if sets else torch.tensor(chosen).long()
                    with torch.autocast(device(), torch.bfloat16, enabled=fast_bfloat16()):
                        output = self._network(**self._inputs([texts[i] for i in piece]), labels=labels.to(device()))
                    (output.loss * len(piece) / len(rows)).backward()
                torch.nn.utils.clip_grad_norm_(self._network.parameters(), 1)
                optimiser.step()
                schedule.step()
                optimiser.zero_grad()
                advance(1)
        self._network.eval()

    def predict(self, texts: Sequence[str]) -> np.ndarray:
        import torch

        with torch.inference_mode():
            batches = (self._inputs(texts[start : start + _BATCH]) for start in range(0, len(texts), _BATCH))
            return np.concatenate([self._network(**batch).logits.argmax(1).cpu().numpy() for batch in batches])

    def save(self, folder: Path) -> None:
        self._network.save_pretrained(folder)
        self._tokenizer.save_pretrained(folder)

    def _inputs(self, texts: Sequence[str]) -> Any:
        batch = self._tokenizer(list(texts), truncation=True, max_length=_TOKENS, padding=True, return_tensors="pt")
        return batch.to(device())
