"""The pretrained models behind the local judges. Each is a small value that loads its weights when called."""

import json
import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from importlib.metadata import version
from pathlib import Path
from typing import Any, NamedTuple, Protocol

import numpy as np

from casekit.corpus.keys import digest
from casekit.errors import InputError
from casekit.progress import log

MAX_TOKENS = 256  # what the sentence models were trained on; a text's topic shows by then
CHARS_A_TOKEN = 20  # at the very most; cutting there spares tokenising a megabyte
OUTCOMES = ("entailment", "neutral", "contradiction")

# The commits that the defaults were measured with. A publisher's later upload would change scores without a word.
PINNED = {
    "sentence-transformers/all-MiniLM-L6-v2": "1110a243fdf4706b3f48f1d95db1a4f5529b4d41",
    "intfloat/e5-small-v2": "ffb93f3bd4047442299a41ebb6fa998a38507c52",
    "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2": "e8f8c211226b894fcb81acc59f3b34ba3efd5f42",
    "facebook/bart-large-mnli": "d7645e127eaf1aefc7862fd59a17a5aa8558b8ce",
    "distilbert/distilbert-base-uncased": "12040accade4e8a0f71eabdb258fecc2e7e948be",
}
_LEAST_WORDS = 5  # a tokenizer that knows fewer was built without its files
# Tokens in a batch. A CPU is fastest while the batch fits its cache, and a GPU with a large one.
_BATCH_TOKENS = {"cpu": 1024, "cuda": 32768, "mps": 8192}


class Reading(NamedTuple):
    """A float16 row of `values` for each input, and whether the input was `cut` to fit the model."""

    values: np.ndarray
    cut: np.ndarray


class Model(Protocol):
    @property
    def name(self) -> str: ...

    @property
    def revision(self) -> str:
        """Its name and which weights that stands for."""

    @property
    def identity(self) -> str:
        """Everything that decides its output: what it computes, its weights' revision and the runtime."""

    def __call__(self, inputs: Sequence[Any]) -> Reading: ...


# How a judge has a model applied: the caller adds caching, progress and perhaps a cluster.
Apply = Callable[[Model, Sequence[Any]], Reading]


@dataclass(frozen=True)
class Embedder:
    """Unit vectors for texts."""

    name: str

    @property
    def revision(self) -> str:
        return revision(self.name, _sentence_model)

    @property
    def identity(self) -> str:
        return f"embeddings of {self.revision} on {torch_runtime()}"

    def __call__(self, inputs: Sequence[str]) -> Reading:
        import torch

        model = _sentence_model(self.name)
        texts = [prompted(self.name, text[: CHARS_A_TOKEN * MAX_TOKENS]) for text in inputs]
        limit = min(MAX_TOKENS, model.max_seq_length)

        def embed(batch: dict[str, Any]) -> Any:
            return torch.nn.functional.normalize(model(batch)["sentence_embedding"].float())

        return _run(embed, model.tokenizer(texts, truncation=True, max_length=limit), model.tokenizer, limit)


@dataclass(frozen=True)
class Entailer:
    """Log-probabilities of OUTCOMES for (premise, hypothesis) pairs.

    A model with two outcomes gives its "not entailment" for both neutral and contradiction.
    """

    name: str

    @property
    def revision(self) -> str:
        return revision(self.name, _pair_model)

    @property
    def identity(self) -> str:
        return f"entailment by {self.revision} on {torch_runtime()}"

    def __call__(self, inputs: Sequence[tuple[str, str]]) -> Reading:
        tokenizer, model = _pair_model(self.name)
        column_of = {label.lower(): i for i, label in model.config.id2label.items()}
        columns = [column_of.get(outcome, column_of.get("not_entailment")) for outcome in OUTCOMES]
        if None in columns:
            raise InputError(f"{self.name} is not an NLI model: its outcomes are {', '.join(column_of)}.")
        premises, hypotheses = ([pair[i][: CHARS_A_TOKEN * MAX_TOKENS] for pair in inputs] for i in (0, 1))
        tokens = tokenizer(premises, hypotheses, truncation=True, max_length=MAX_TOKENS)
        return _run(
            lambda batch: model(**batch).logits.float().log_softmax(1)[:, columns], tokens, tokenizer, MAX_TOKENS
        )


def prompted(model: str, text: str) -> str:
    return f"query: {text}" if "e5-" in model.lower() else text  # as e5 was trained


def revision(name: str, download: Callable[[str], object]) -> str:
    """A hub model's name with its commit, or a folder's with the size and time of its files."""
    from huggingface_hub import try_to_load_from_cache

    if os.path.isdir(name):
        stats = [(path.name, path.stat().st_size, path.stat().st_mtime_ns) for path in sorted(Path(name).iterdir())]
        return f"{name}@{digest(json.dumps(stats))}"
    if name in PINNED:
        return f"{name}@{PINNED[name]}"

    def cached() -> str | None:
        with suppress(ValueError):  # not a hub name; `download` says so
            config = try_to_load_from_cache(name, "config.json")  # .../snapshots/COMMIT/config.json
            return Path(config).parent.name if isinstance(config, str) else None
        return None

    if not cached():
        download(name)
    return f"{name}@{cached()}"


def torch_runtime() -> str:
    return f"torch {version('torch')} {device()} {'bfloat16' if fast_bfloat16() else 'float32'}"


def device() -> str:
    import torch

    return "cuda" if torch.cuda.is_available() else "mps" if torch.backends.mps.is_available() else "cpu"


def pretrained(load: Callable[..., Any], name: str, **options: Any) -> Any:
    """Load a model from the disk if it is there, and otherwise from the hub."""
    from huggingface_hub import constants, file_exists

    constants.HF_HUB_DISABLE_TELEMETRY = True  # a notebook may have imported the hub before casekit
    options["revision"] = PINNED.get(name)
    with suppress(Exception):  # the hub client, transformers and safetensors each have their own types
        return _with_vocabulary(load(name, local_files_only=True, **options))
    try:
        if not os.path.isdir(name):
            # With no connection this fails at once; `load` retries for a minute.
            file_exists(name, "config.json", revision=options["revision"])
            log.info("Downloading %s, once.", name)
        return _with_vocabulary(load(name, **options))
    except Exception as error:
        cause = str(error).strip().partition("\n")[0][:200].rstrip(".")
        raise InputError(
            f"Cannot load the model {name}: {cause}. "
            "It is downloaded once from huggingface.co: check the name and the connection, or give a "
            "folder that holds it."
        ) from None


def _with_vocabulary(loaded: Any) -> Any:
    """Without its files, transformers builds a tokenizer that knows no word, and every text then reads the same."""
    tokenizer = getattr(loaded, "tokenizer", loaded)
    if hasattr(tokenizer, "get_vocab") and len(tokenizer) - len(tokenizer.all_special_tokens) < _LEAST_WORDS:
        raise OSError("Its tokenizer's files are missing.")
    return loaded


def quiet_transformers() -> Any:
    import transformers

    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    return transformers


def fast_bfloat16() -> bool:
    """Whether the device computes in bfloat16 natively, which is then faster than float32."""
    import torch

    if device() == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    capabilities = torch.cpu.get_capabilities()
    return device() == "cpu" and bool(capabilities.get("avx512_bf16") or capabilities.get("amx_bf16"))


def _on_device(model: Any) -> Any:
    import torch

    return model.to(device(), torch.bfloat16 if fast_bfloat16() else torch.float32).eval()


@lru_cache(maxsize=4)
def _sentence_model(name: str) -> Any:
    quiet_transformers()
    from sentence_transformers import SentenceTransformer

    return _on_device(pretrained(SentenceTransformer, name, device="cpu"))


@lru_cache(maxsize=1)
def _pair_model(name: str) -> tuple[Any, Any]:
    library = quiet_transformers()
    tokenizer = pretrained(library.AutoTokenizer.from_pretrained, name)
    return tokenizer, _on_device(pretrained(library.AutoModelForSequenceClassification.from_pretrained, name))


def _batches(lengths: np.ndarray) -> Iterator[tuple[np.ndarray, int]]:
    """Inputs of like length. An input's padding depends on it alone, so its neighbours cannot change it."""
    padded = -(-lengths // 8) * 8
    for width in np.unique(padded):
        members = np.flatnonzero(padded == width)
        size = max(1, _BATCH_TOKENS[device()] // int(width))
        for start in range(0, len(members), size):
            yield members[start : start + size], int(width)


def _run(forward: Callable[[dict[str, Any]], Any], tokens: Any, tokenizer: Any, limit: int) -> Reading:
    import torch

    lengths = np.array([len(ids) for ids in tokens["input_ids"]])
    outputs = []
    order = []
    with torch.inference_mode():
        for members, width in _batches(lengths):
            chosen = {key: [values[i] for i in members] for key, values in tokens.items()}
            batch = tokenizer.pad(chosen, padding="max_length", max_length=min(width, limit), return_tensors="pt")
            outputs.append(forward(dict(batch.to(device()))).cpu().numpy())
            order.append(members)
    rows = np.concatenate(outputs)[np.argsort(np.concatenate(order))]
    return Reading(rows.astype(np.float16), lengths >= limit)
