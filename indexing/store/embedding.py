"""The local sentence-embedding model: a Hugging Face name or a folder, with tokenizer.json and an ONNX file."""

import functools
import time
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from django.conf import settings
from numpy.typing import NDArray

from quad.core.errors import UpstreamFailed

Vectors = NDArray[np.float32]

MAX_TOKENS = 160
RETRY_DOWNLOAD_SECONDS = 30 * 60
_WEIGHTS = ("onnx/model_quantized.onnx", "onnx/model.onnx", "model.onnx")


class ModelUnavailable(UpstreamFailed):
    code = "embedding_model_unavailable"


class Embedder:
    def __init__(self, tokenizer_file: Path, weights_file: Path) -> None:
        # These cost 60 MB and a fifth of a second, which a process that never embeds should not pay.
        import onnxruntime
        from tokenizers import Tokenizer

        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1  # Vectors are never urgent, so they leave the other cores alone.
        self._session = onnxruntime.InferenceSession(weights_file, options, providers=["CPUExecutionProvider"])
        self._tokenizer = Tokenizer.from_file(str(tokenizer_file))
        self._tokenizer.no_padding()
        self._tokenizer.enable_truncation(MAX_TOKENS)

    def embed(self, texts: Sequence[str]) -> Vectors:
        """One row of unit length for each text."""
        return np.array([self._embed_one(text) for text in texts], np.float32)

    def _embed_one(self, text: str) -> Vectors:
        """On one core a batch is no faster, and would make a text's vector depend on its companions."""
        readable = text[: 20 * MAX_TOKENS].encode(errors="replace").decode()
        ids = np.array([self._tokenizer.encode(readable).ids], np.int64)
        given = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
        states = self._session.run(None, {each.name: given[each.name] for each in self._session.get_inputs()})[0]
        mean = states[0].mean(axis=0)
        return mean / np.linalg.norm(mean)


def embed_texts(texts: Sequence[str]) -> list[list[float]] | None:
    """Unit vectors for short texts, or None if the model is off or not yet on this machine. It never downloads."""
    if not settings.EMBEDDING_MODEL:
        return None
    try:
        return load_embedder(download=False).embed(texts).tolist()
    except ModelUnavailable:
        return None


def load_embedder(*, download: bool) -> Embedder:
    name = settings.EMBEDDING_MODEL
    try:
        return _open(_folder_of(name, download=download))
    except Exception as error:  # The hub, the tokenizer and the runtime share no narrower class.
        reason = str(error).partition("\n")[0][:200]
        raise ModelUnavailable(
            f"The embedding model {name} could not be loaded ({reason}). "
            "Check this machine's connection, or set QUAD_EMBEDDING_MODEL to a folder that holds the model."
        ) from error


@functools.lru_cache(maxsize=1)
def _open(folder: Path) -> Embedder:
    return Embedder(folder / "tokenizer.json", next(folder / file for file in _WEIGHTS if (folder / file).exists()))


def _folder_of(name: str, *, download: bool) -> Path:
    folder = Path(name) if Path(name).is_absolute() else settings.CACHE_FOLDER / "models" / name
    if download and not Path(name).is_absolute() and not _is_whole(folder):
        _download_unless_it_just_failed(name, folder)
    if not _is_whole(folder):
        raise FileNotFoundError("tokenizer.json or onnx/model.onnx is missing")
    return folder


def _is_whole(folder: Path) -> bool:
    return (folder / "tokenizer.json").exists() and any((folder / file).exists() for file in _WEIGHTS)


def _download_unless_it_just_failed(name: str, folder: Path) -> None:
    """Offline, an attempt can hold a worker for a minute, and every repository would make its own."""
    failure = folder / "download-failed"
    if failure.exists() and time.time() - failure.stat().st_mtime < RETRY_DOWNLOAD_SECONDS:
        raise ConnectionError(failure.read_text(encoding="utf-8"))
    folder.mkdir(parents=True, exist_ok=True)
    try:
        _download(name, folder)
    except Exception as error:
        failure.write_text(str(error), encoding="utf-8")
        raise


def _download(name: str, folder: Path) -> None:
    from huggingface_hub import hf_hub_download  # Slow to import, and needed once in an installation's life.
    from huggingface_hub.errors import EntryNotFoundError

    hf_hub_download(name, "tokenizer.json", local_dir=folder)
    for file in _WEIGHTS:
        try:
            hf_hub_download(name, file, local_dir=folder)
        except EntryNotFoundError:
            continue
        return
