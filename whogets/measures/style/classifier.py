"""Runs a Hugging Face text classifier so that a text's score depends on that text alone."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from whogets.core.devices import best_device
from whogets.core.errors import InputError, WhogetsError, missing_extra
from whogets.measures.style.checkpoints import Checkpoint, first_line

DEFAULT_LIMIT = 512
LARGEST_LIMIT = 2048  # attention's memory grows with the square of a chunk's length
BATCH_TOKENS = {"cpu": 2048, "cuda": 16_384, "mps": 4096}


class Classifier:
    def __init__(self, checkpoint: Checkpoint) -> None:
        try:
            import torch
            import transformers
        except ImportError:
            raise missing_extra(f"The style model {checkpoint.name}", "torch") from None
        self._checkpoint = checkpoint
        self.labels = [checkpoint.labels[output] for output in checkpoint.used]
        self.device = best_device()
        source = {"trust_remote_code": False} | (
            {} if checkpoint.local else {"revision": checkpoint.revision}
        )
        try:
            with _quiet():
                # Half precision and int8 would let a batch move a score by enough to fake a gap.
                model, loading = transformers.AutoModelForSequenceClassification.from_pretrained(
                    checkpoint.name, dtype=torch.float32, output_loading_info=True, **source
                )
                self._tokenizer = transformers.AutoTokenizer.from_pretrained(checkpoint.name, **source)
            self._model = model.to(self.device).eval()
        except Exception as error:  # noqa: BLE001 - each file format and backend has errors of its own
            raise self._unusable(first_line(error)) from None
        if missing := sorted(loading["missing_keys"]):
            raise self._unusable(f"it has no weights for {missing[0]}, so its scores would be random")
        if len(self._tokenizer) <= len(self._tokenizer.all_special_ids):
            raise self._unusable("its tokenizer's files are missing")
        self._before, self._after = self._special_tokens()
        self._room = self._length_limit() - len(self._before) - len(self._after)

    def score(self, texts: list[str]) -> np.ndarray:
        """A row for each text. One that is too long is cut into equal chunks, whose scores are averaged."""
        totals, chunks = np.zeros((len(texts), len(self.labels))), np.zeros((len(texts), 1))
        for owners, batch in self._batches(texts):
            np.add.at(totals, owners, self._forward(batch))
            np.add.at(chunks, owners, 1)
        return totals / chunks

    def _batches(self, texts: list[str]) -> Iterator[tuple[list[int], np.ndarray]]:
        """Only chunks of one length share a batch, so nothing is ever padded."""
        by_length: dict[int, list[tuple[int, list[int]]]] = defaultdict(list)
        for owner, ids in enumerate(self._encode(texts, special=False) if texts else []):
            for chunk in np.array_split(np.array(ids, dtype=np.int64), max(1, -(-len(ids) // self._room))):
                whole = [*self._before, *chunk.tolist(), *self._after]
                by_length[len(whole)].append((owner, whole))
        # transformers refuses batches from a decoder that has no padding token.
        alone = getattr(self._model.config, "pad_token_id", None) is None
        for length, rows in sorted(by_length.items()):
            size = 1 if alone else max(1, BATCH_TOKENS[self.device] // max(length, 1))
            for start in range(0, len(rows), size):
                owners, batch = zip(*rows[start : start + size], strict=True)
                yield list(owners), np.array(batch, dtype=np.int64)

    def _forward(self, batch: np.ndarray) -> np.ndarray:
        import torch

        ids = torch.from_numpy(batch).to(self.device)
        try:
            with torch.inference_mode():
                logits = self._model(input_ids=ids, attention_mask=torch.ones_like(ids)).logits.cpu().double()
        except (RuntimeError, IndexError, ValueError) as error:
            raise WhogetsError(
                f"The style model {self._checkpoint.name} failed on {self.device}: {first_line(error)}"
            ) from None
        if not logits.isfinite().all():
            raise self._unusable("its output is not a number")
        if self._checkpoint.activation != "none":
            logits = logits.sigmoid() if self._checkpoint.activation == "sigmoid" else logits.softmax(-1)
        return logits.numpy()[:, list(self._checkpoint.used)]

    def _encode(self, texts: list[str], special: bool) -> Any:
        # A message that spells out "[SEP]" or "</s>" holds text, not a control token.
        options = {"add_special_tokens": special, "split_special_tokens": True, "verbose": False}
        return self._tokenizer(texts, **options)["input_ids"]

    def _special_tokens(self) -> tuple[list[int], list[int]]:
        """What the tokenizer puts before and after a text."""
        (bare,), (whole,) = self._encode(["the"], special=False), self._encode(["the"], special=True)
        start = next(place for place in range(len(whole)) if whole[place : place + len(bare)] == bare)
        return whole[:start], whole[start + len(bare) :]

    def _length_limit(self) -> int:
        stated = self._tokenizer.model_max_length
        positions = getattr(self._model.config, "max_position_embeddings", None) or 0
        # RoBERTa and its kin spend two positions on an offset.
        limits = [limit for limit in (stated, positions - 2 * (positions != stated)) if 0 < limit < 10**6]
        return min([*limits, LARGEST_LIMIT]) if limits else DEFAULT_LIMIT

    def _unusable(self, reason: str) -> InputError:
        return InputError(
            f"The style model {self._checkpoint.name} cannot be used: {reason.rstrip('.')}. "
            "Give a trained text classifier, by name or folder."
        )


@contextmanager
def _quiet() -> Iterator[None]:
    from transformers.utils import logging

    verbosity, bars = logging.get_verbosity(), logging.is_progress_bar_enabled()
    logging.set_verbosity_error()
    logging.disable_progress_bar()
    try:
        yield
    finally:
        logging.set_verbosity(verbosity)
        if bars:
            logging.enable_progress_bar()
