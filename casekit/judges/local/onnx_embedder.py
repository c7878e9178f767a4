"""The default embedding models, run in 8-bit integers on ONNX Runtime.

That reads texts about three times as fast as PyTorch in float32, and spares the seconds that importing it takes.
Not every publisher ships an ONNX file, so the graph is laid out here from the published weights: all three
models are plain BERT encoders with mean pooling.
"""

import json
import os
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cache, lru_cache
from importlib.metadata import version
from typing import Any

import numpy as np

from casekit.judges.local.models import CHARS_A_TOKEN, Reading, pretrained, prompted, revision

# Weights use 7 bits: on CPUs without VNNI, sums of full 8-bit products overflow.
_LARGEST_WEIGHT = 63


@dataclass(frozen=True)
class OnnxEmbedder:
    """Unit vectors for `tokens` tokens of each text: its first or, with `both_ends`, half from each end."""

    name: str
    tokens: int
    both_ends: bool = False

    @property
    def revision(self) -> str:
        return revision(self.name, _loaded)

    @property
    def identity(self) -> str:
        read = f"{self.tokens} tokens from both ends" if self.both_ends else f"{self.tokens} tokens"
        return f"embeddings of {self.revision}, {read}, on onnxruntime {_runtime()} int8"

    def __call__(self, inputs: Sequence[str]) -> Reading:
        tokenizer, session = _loaded(self.name)
        chars = CHARS_A_TOKEN * self.tokens
        last = self.tokens // 2 if self.both_ends else 1  # at least the end mark
        ends = [text if len(text) <= 2 * chars else f"{text[:chars]} {text[-chars:]}" for text in inputs]
        whole = [encoding.ids for encoding in tokenizer.encode_batch([prompted(self.name, text) for text in ends])]
        encoded = [ids if len(ids) <= self.tokens else ids[: self.tokens - last] + ids[-last:] for ids in whole]

        # One text a call: activations are scaled by the largest in the call, so a batch would let a text's
        # neighbours change its vector. It also needs no padding.
        def embed(ids: list[int]) -> np.ndarray:
            token_vectors = session.run(None, {"ids": np.array([ids], dtype=np.int32)})[0][0]
            return token_vectors.mean(axis=0)

        cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
        with ThreadPoolExecutor(cores) as threads:
            vectors = np.array(list(threads.map(embed, encoded)))
        vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
        return Reading(vectors.astype(np.float16), np.array([len(ids) > self.tokens for ids in whole]))


@cache
def _runtime() -> str:
    """Looking it up takes as long as reading a short text."""
    return version("onnxruntime")


@lru_cache(maxsize=3)
def _loaded(name: str) -> tuple[Any, Any]:
    import onnxruntime
    from safetensors.numpy import load_file
    from tokenizers import Tokenizer

    config, vocabulary, weights = pretrained(_files, name)
    tokenizer = Tokenizer.from_file(vocabulary)
    tokenizer.no_padding()
    tokenizer.no_truncation()
    onnxruntime.disable_telemetry_events()  # for a notebook that imported it before casekit
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1  # texts are spread over the cores instead
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL  # it is as we want it
    options.log_severity_level = 3
    with open(config, encoding="utf-8") as file:
        graph = _Bert(json.load(file), load_file(weights)).serialised()
    return tokenizer, onnxruntime.InferenceSession(graph, options, providers=["CPUExecutionProvider"])


def _files(name: str, **options: Any) -> list[str]:
    from huggingface_hub import hf_hub_download

    return [hf_hub_download(name, file, **options) for file in ("config.json", "tokenizer.json", "model.safetensors")]


class _Bert:
    """BERT's encoder in ONNX Runtime's fused operators. Each method adds nodes and returns their output's name."""

    def __init__(self, config: dict[str, Any], weights: dict[str, np.ndarray]) -> None:
        self._config = config
        self._weights = weights
        self._nodes: list[Any] = []
        self._constants: list[Any] = []

    def serialised(self) -> bytes:
        from onnx import TensorProto, helper

        hidden = self._embeddings()
        for i in range(self._config["num_hidden_layers"]):
            hidden = self._layer(hidden, f"encoder.layer.{i}.")
        ids = helper.make_tensor_value_info("ids", TensorProto.INT32, [1, "tokens"])
        output = helper.make_tensor_value_info(hidden, TensorProto.FLOAT, None)
        graph = helper.make_graph(self._nodes, "bert", [ids], [output], self._constants)
        operators = [helper.make_opsetid("", 17), helper.make_opsetid("com.microsoft", 1)]
        return helper.make_model(graph, opset_imports=operators, ir_version=8).SerializeToString()

    def _embeddings(self) -> str:
        words, positions, token_types = (
            self._weights[f"embeddings.{k}_embeddings.weight"] for k in ("word", "position", "token_type")
        )
        inputs: list[str | np.ndarray] = ["ids", "", words, positions + token_types[0], "", *self._norm("embeddings.")]
        return self._node("EmbedLayerNormalization", inputs, epsilon=self._config["layer_norm_eps"])

    def _layer(self, hidden: str, layer: str) -> str:
        projected = [self._linear(hidden, f"{layer}attention.self.{part}.") for part in ("query", "key", "value")]
        attended = self._node("MultiHeadAttention", projected, num_heads=self._config["num_attention_heads"])
        hidden = self._residual(attended, hidden, layer + "attention.output.")
        widened = self._node("FastGelu", [self._linear(hidden, layer + "intermediate.dense.")])
        return self._residual(widened, hidden, layer + "output.")

    def _residual(self, value: str, skipped: str, block: str) -> str:
        # Not SkipLayerNormalization, which is several times slower on a CPU than its two parts.
        summed = self._node("Add", [self._linear(value, block + "dense."), skipped], domain="")
        epsilon = self._config["layer_norm_eps"]
        return self._node("LayerNormalization", [summed, *self._norm(block)], domain="", epsilon=epsilon)

    def _linear(self, value: str, layer: str) -> str:
        weight = self._weights[layer + "weight"].T
        scale = np.abs(weight).max(axis=0) / _LARGEST_WEIGHT  # one for each output
        rounded = np.round(weight / scale).astype(np.int8)
        return self._node("DynamicQuantizeMatMul", [value, rounded, scale, "", self._weights[layer + "bias"]])

    def _norm(self, block: str) -> list[np.ndarray]:
        return [self._weights[f"{block}LayerNorm.{part}"] for part in ("weight", "bias")]

    def _node(
        self, operator: str, inputs: Sequence[str | np.ndarray], domain: str = "com.microsoft", **attributes: Any
    ) -> str:
        """An input is another node's output, a constant, or "" for an optional one that is left out."""
        from onnx import helper, numpy_helper

        names = []
        for source in inputs:
            if not isinstance(source, str):
                self._constants.append(numpy_helper.from_array(source, f"constant {len(self._constants)}"))
            names.append(source if isinstance(source, str) else self._constants[-1].name)
        output = f"node {len(self._nodes)}"
        outputs = [output, "unused mask"] if operator == "EmbedLayerNormalization" else [output]
        self._nodes.append(helper.make_node(operator, names, outputs, domain=domain, **attributes))
        return output
