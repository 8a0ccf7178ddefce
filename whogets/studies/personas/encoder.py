"""Vectors for texts, and for words inside them, from an encoder or a causal model's hidden states."""

import copy
import hashlib
import inspect
import sqlite3
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from functools import lru_cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from whogets.core.devices import best_device
from whogets.core.errors import InputError, missing_extra
from whogets.core.hashing import fingerprint
from whogets.core.progress import progress

DEFAULT_ENCODER = "sentence-transformers/all-MiniLM-L6-v2"
DEFAULT_REVISION = "1110a243fdf4706b3f48f1d95db1a4f5529b4d41"

WHOLE, IN_CONTEXT = 0, 1  # the two vectors of a passage

_MAX_TOKENS = 256
_TOKENS_A_BATCH = {"cpu": 1024, "gpu": 16384}
_PASSAGES_A_COMMIT = 4096


class Passage(NamedTuple):
    text: str
    spans: tuple[tuple[int, int], ...] = ()  # the characters of the words wanted in context


class Encoder:
    """Passages of equal token length are batched together, in float32 and with no padding, so a vector does
    not depend on its neighbours."""

    def __init__(self, name: str, revision: str | None, folder: Path | None = None) -> None:
        if not (find_spec("torch") and find_spec("transformers")):
            raise missing_extra("A personas study", "torch")
        import torch
        from transformers import AutoModel, AutoTokenizer
        from transformers.utils import logging

        logging.disable_progress_bar()
        verbosity = logging.get_verbosity()
        logging.set_verbosity_error()  # it reports each head that we leave out on purpose
        options = {"revision": revision, "trust_remote_code": False}
        try:
            self._tokenizer = AutoTokenizer.from_pretrained(folder or name, **options)
            model, loading = AutoModel.from_pretrained(
                folder or name, dtype=torch.float32, output_loading_info=True, **options
            )
        except Exception as error:  # noqa: BLE001 - the hub, the network and each file format raise their own
            cause = (str(error).strip() or type(error).__name__).splitlines()[0]
            raise InputError(
                f"Cannot load the encoder {name!r}: {cause} "
                "Check the name and the network, or give the folder of a downloaded model."
            ) from None
        finally:
            logging.set_verbosity(verbosity)
        if absent := sorted(key for key in loading["missing_keys"] if "pooler" not in key):
            raise InputError(f"The encoder {name!r} lacks weights, such as {absent[0]}. Name another model.")
        if not self._tokenizer.is_fast:
            raise InputError(f"The encoder {name!r} has no tokenizer.json, so words cannot be found in it.")
        config = model.config
        self.name = name
        self.revision: str = _revision(name, revision, folder)
        self.causal = any(
            kind.endswith(("ForCausalLM", "LMHeadModel")) for kind in config.architectures or ()
        )
        self._device = best_device()
        self._model = (model.get_encoder() if config.is_encoder_decoder else model).to(self._device).eval()
        renamed = "cache" in inspect.signature(self._model.forward).parameters  # during transformers 5
        self._past_name = "cache" if renamed else "past_key_values"

    def embed(self, passages: Sequence[Passage], cache: Path | None = None, prefix: str = "") -> np.ndarray:
        """For each passage: the unit mean of its tokens (WHOLE), and the mean of its spans' unit vectors
        (IN_CONTEXT). A causal model reads `prefix` first."""
        distinct = list(dict.fromkeys(passages))
        keys = {passage: self._key(passage, prefix) for passage in distinct}
        with _Store.open(cache) as store:
            vectors = {
                passage: found for passage in distinct if (found := store.get(keys[passage])) is not None
            }
            # In order of length, so that each block holds few token lengths and makes full batches.
            missing = sorted((one for one in distinct if one not in vectors), key=lambda one: len(one.text))
            with progress("Embedding", len(missing), "texts") as bar:
                for start in range(0, len(missing), _PASSAGES_A_COMMIT):
                    block = dict(self._compute(missing[start : start + _PASSAGES_A_COMMIT], prefix, bar))
                    store.put({keys[passage]: vector for passage, vector in block.items()})
                    vectors |= block
        return np.stack([vectors[passage] for passage in passages])

    def try_out(self, prefixes: Sequence[str | None] = ()) -> None:
        """Raises unless the model gives vectors, after the longest of the prefixes too."""
        try:
            self.embed(
                [Passage("A word.", ((2, 6),))], prefix=max(filter(None, prefixes), key=len, default="")
            )
        except (AttributeError, KeyError, TypeError, ValueError, RuntimeError) as error:
            raise InputError(
                f"{self.name!r} gives no hidden states for text ({error}). Name another model in `encoder` "
                "or `static`."
            ) from None

    def _key(self, passage: Passage, prefix: str) -> bytes:
        described = repr((self.name, self.revision, prefix, *passage))
        return hashlib.blake2b(described.encode(errors="replace"), digest_size=16).digest()

    def _compute(
        self, passages: list[Passage], prefix: str, bar: Any
    ) -> Iterator[tuple[Passage, np.ndarray]]:
        import torch

        encoded = self._tokenizer(
            [passage.text for passage in passages],
            add_special_tokens=not self.causal,
            return_offsets_mapping=True,
            truncation=True,
            max_length=_MAX_TOKENS,
        )
        ids, offsets = encoded["input_ids"], encoded["offset_mapping"]
        by_length = defaultdict(list)
        for index, tokens in enumerate(ids):
            by_length[len(tokens)].append(index)
        budget = _TOKENS_A_BATCH["cpu" if self._device == "cpu" else "gpu"]
        with torch.inference_mode():
            past = self._read_prefix(prefix) if self.causal else None
            # Every row of a batch gets its own copy of the prefix's keys and values.
            carried = 0 if past is None else past.get_seq_length() // 8
            for length, indices in by_length.items():
                step = max(1, budget // max(length + carried, 1))
                for start in range(0, len(indices), step):
                    batch = indices[start : start + step]
                    states = self._states(torch.tensor([ids[index] for index in batch]), past)
                    for index, of_tokens in zip(batch, states, strict=True):
                        yield passages[index], _pool(of_tokens, offsets[index], passages[index].spans)
                    bar.update(len(batch))

    def _read_prefix(self, prefix: str) -> Any:
        import torch

        # A causal model's first position has outsized states, so no word of ours may stand there.
        first = self._tokenizer.bos_token_id
        tokens = [self._tokenizer.eos_token_id or 0 if first is None else first]
        tokens += self._tokenizer(prefix + "\n\n", add_special_tokens=False)["input_ids"]
        room = getattr(self._model.config, "max_position_embeddings", None)
        if room and len(tokens) > room - 64:
            raise InputError(
                f"A persona of {len(tokens)} tokens does not fit in {self.name!r}, which reads {room}. "
                "Shorten it, or take that model out of `static`."
            )
        output = self._model(input_ids=torch.tensor([tokens], device=self._device), use_cache=True)
        return output[self._past_name]

    def _states(self, ids: Any, past: Any) -> np.ndarray:
        options = {}
        if past is not None:
            options[self._past_name] = copy.deepcopy(past)
            options[self._past_name].reorder_cache(ids.new_zeros(len(ids)).to(self._device))
        return self._model(input_ids=ids.to(self._device), **options).last_hidden_state.cpu().numpy()


@lru_cache(maxsize=2)
def load_encoder(
    name: str = DEFAULT_ENCODER, revision: str | None = None, folder: Path | None = None
) -> Encoder:
    return Encoder(name, revision or (DEFAULT_REVISION if name == DEFAULT_ENCODER else None), folder)


def _revision(name: str, revision: str | None, folder: Path | None) -> str:
    """What the cache is keyed on: a hub model's commit, or the state of a folder's files."""
    if folder:
        files = sorted(file for file in folder.iterdir() if file.is_file())
        return fingerprint([(file.name, file.stat().st_size, file.stat().st_mtime_ns) for file in files])
    from huggingface_hub import hf_hub_download

    return Path(hf_hub_download(name, "config.json", revision=revision, local_files_only=True)).parent.name


def _pool(states: np.ndarray, offsets: list[tuple[int, int]], spans: Sequence[tuple[int, int]]) -> np.ndarray:
    whole = unit(states.mean(axis=0))
    if not spans:
        return np.stack([whole, whole])
    tokens, words = np.array(offsets), np.array(spans)
    inside = (tokens[:, 1] > words[:, :1]) & (tokens[:, 0] < words[:, 1:])
    inside = inside[inside.any(axis=1)]  # a word may lie past the cut, or have no token
    return np.stack([whole, unit(inside.astype(np.float32) @ states).mean(axis=0) if len(inside) else whole])


def unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-12)


class _Store:
    """Vectors by key in SQLite, which survives a kill and lets two runs share a cache."""

    def __init__(self, connection: sqlite3.Connection) -> None:
        self._connection = connection

    @classmethod
    @contextmanager
    def open(cls, folder: Path | None) -> Iterator["_Store"]:
        if folder:
            folder.mkdir(parents=True, exist_ok=True)
        path = folder / "embeddings.sqlite" if folder else ":memory:"
        try:
            with closing(sqlite3.connect(path, timeout=120)) as connection:
                connection.execute("CREATE TABLE IF NOT EXISTS vectors (key BLOB PRIMARY KEY, vector BLOB)")
                yield cls(connection)
        except sqlite3.DatabaseError as error:
            raise InputError(
                f"Cannot use the embedding cache {path}: {error}. Check the disk, or delete the file; "
                "it is built again, and no response is lost."
            ) from None

    def get(self, key: bytes) -> np.ndarray | None:
        row = self._connection.execute("SELECT vector FROM vectors WHERE key = ?", (key,)).fetchone()
        return np.frombuffer(row[0], np.float32).reshape(2, -1) if row else None

    def put(self, vectors: dict[bytes, np.ndarray]) -> None:
        rows = [(key, vector.astype(np.float32).tobytes()) for key, vector in vectors.items()]
        with self._connection:
            self._connection.executemany("INSERT OR REPLACE INTO vectors VALUES (?, ?)", rows)
