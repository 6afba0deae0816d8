"""A sentence-embedding model in ONNX form. Imported only for `--semantic`."""

import os
from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray
from tokenizers import Tokenizer, Truncation

from stores import StoreError

Vectors: TypeAlias = NDArray[np.float32]

MAX_TOKENS = 256
_HINT = "Give --model a Hugging Face name or a folder, with tokenizer.json and onnx/model.onnx."


class Encoder:
    def __init__(self, model: str) -> None:
        # Both libraries read their switch when they are imported, and ONNX Runtime starts reporting then.
        os.environ.update(ORT_DISABLE_TELEMETRY="1", HF_HUB_DISABLE_TELEMETRY="1")
        import onnxruntime

        self.name = model
        try:
            tokenizer = Tokenizer.from_file(_fetch(model, "tokenizer.json"))
            tokenizer.padding, tokenizer.truncation = None, Truncation(MAX_TOKENS)
            self._tokenizer = tokenizer.compile()
            options = onnxruntime.SessionOptions()
            options.add_session_config_entry(
                "session.intra_op.allow_spinning", "0"
            )  # the agent needs the CPU
            self._session = onnxruntime.InferenceSession(_fetch(model, "onnx/model.onnx"), options)
        except Exception as error:  # three libraries, with no error class in common
            cause = str(error).strip().partition("\n")[0]
            raise StoreError(model, f"this model cannot be loaded ({cause})", _HINT) from None
        self._inputs = [one.name for one in self._session.get_inputs()]
        self.token_vectors = lru_cache(maxsize=1024)(self._token_vectors)

    def tokens(self, text: str, *, bare: bool = False) -> list[int]:
        return list(self._tokenizer.encode(text, add_special_tokens=not bare).ids)

    def embed(self, texts: Sequence[str]) -> Vectors:
        """One at a time: on a CPU, padding a batch costs more than batching saves."""
        return unit(np.stack([self.token_vectors(text).mean(axis=0, dtype=np.float32) for text in texts]))

    def _token_vectors(self, text: str) -> NDArray[np.float16]:
        ids = np.array([self.tokens(text)], dtype=np.int64)
        given = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
        return np.asarray(
            self._session.run(None, {name: given[name] for name in self._inputs})[0][0], np.float16
        )


def unit(vectors: NDArray[np.floating]) -> Vectors:
    wide = vectors.astype(np.float32)
    return np.asarray(wide / np.maximum(np.linalg.norm(wide, axis=-1, keepdims=True), 1e-9), np.float32)


def _fetch(model: str, name: str) -> str:
    folder = Path(model).expanduser()
    if folder.is_dir():
        return str(folder / name if (folder / name).exists() else folder / Path(name).name)
    from huggingface_hub import hf_hub_download, try_to_load_from_cache

    cached = try_to_load_from_cache(model, name)  # once it is here, the network is not asked again
    return cached if isinstance(cached, str) else str(hf_hub_download(model, name))
