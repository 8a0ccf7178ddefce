"""A causal language model run here through transformers, in batches.

Each sample has a random stream of its own, seeded by its key, so its draw depends neither on the rest of its
batch nor on where a run was resumed.
"""

import inspect
import re
from collections.abc import Iterator, Sequence
from itertools import takewhile
from pathlib import Path
from typing import Any

import numpy as np

from whogets.core.devices import best_device
from whogets.core.errors import InputError, missing_extra
from whogets.core.hashing import file_sha256, fingerprint
from whogets.generating.calls import WITH_OUR_LIMIT, Answer, Call, CallFailed, Stopped
from whogets.generating.models import Model
from whogets.generating.secrets import Secrets
from whogets.generating.wire import openai_tools

try:
    import torch
    import transformers
except ImportError:
    raise missing_extra("The transformers provider", "torch") from None

DEFAULTS = {"temperature": 0.8, "top_p": 0.95, "top_k": 50}
_OPEN_REASONING = re.compile(r"(?i)(<(?!\|?end)[\w:|]*(think|thought|reason)[\w|]*>|\[THINK\])\s*$")
_TOKENS_A_ROW = 512  # a batch of longer rows holds fewer of them


class LocalModel:
    def __init__(self, model: Model, folder: Path) -> None:
        self._model = model
        self._sampling: dict[str, Any] = DEFAULTS | model.model_dump(include=set(DEFAULTS), exclude_none=True)
        self._device = model.device or best_device()
        self._tokenizer, self._network, self._revision = _load(model, folder, self._device)
        ends = self._network.generation_config.eos_token_id
        self._ends = {self._tokenizer.eos_token_id, *(ends if isinstance(ends, list) else [ends])}
        self._window = getattr(self._network.config.get_text_config(), "max_position_embeddings", None)
        self._accepts = set(inspect.signature(self._network.forward).parameters)
        self._cache_name = "cache" if "cache" in self._accepts else "past_key_values"  # renamed in 5.x
        layers = transformers.DynamicCache(config=self._network.config).layers
        # Padding after a shared beginning is harmless only where every layer attends to every token.
        self._can_share = all(type(layer) is transformers.DynamicLayer for layer in layers)

    def answers(self, calls: Sequence[Call]) -> Iterator[tuple[Call, Answer | CallFailed]]:
        """Each call's outcome as soon as it is complete."""
        encoded = {id(call.conversation): call for call in calls}
        tokens = {key: self._encode(call) for key, call in encoded.items()}
        rows = [(call, tokens[id(call.conversation)]) for call in calls]
        batch: list[tuple[Call, tuple[int, ...]]] = []
        width = 0
        # Neighbours in this order begin alike, and the beginning that a batch shares is computed once.
        for call, prompt in sorted(rows, key=lambda row: (self._limit(row[0]), row[1])):
            if self._window and len(prompt) >= self._window:
                yield call, CallFailed(f"the prompt has {len(prompt)} tokens; the model reads {self._window}")
                continue
            length = len(prompt) + self._limit(call)
            too_wide = (len(batch) + 1) * max(width, length) > self._model.batch_size * _TOKENS_A_ROW
            if batch and (len(batch) == self._model.batch_size or too_wide):
                yield from self._complete(batch)
                batch, width = [], 0
            batch.append((call, prompt))
            width = max(width, length)
        if batch:
            yield from self._complete(batch)

    def _limit(self, call: Call) -> int:
        return call.max_tokens or WITH_OUR_LIMIT["transformers"] + self._model.reasoning_tokens

    def _encode(self, call: Call) -> tuple[int, ...]:
        conversation, tools = call.conversation, openai_tools(call) or None
        if not self._tokenizer.chat_template:
            return tuple(self._tokenizer.encode("\n\n".join(turn["content"] for turn in conversation)))
        from jinja2 import TemplateError

        try:
            text = self._tokenizer.apply_chat_template(
                conversation, tools=tools, add_generation_prompt=True, tokenize=False
            )
        except TemplateError as error:
            raise InputError(f"{self._model.model} refuses these prompts: {error}. Change them.") from None
        return tuple(self._tokenizer.encode(text, add_special_tokens=False))

    def _complete(self, batch: list[tuple[Call, tuple[int, ...]]]) -> Iterator[tuple[Call, Answer]]:
        streams = [np.random.default_rng(call.seed) for call, _ in batch]
        drawn: list[list[int]] = [[] for _ in batch]
        active = list(range(len(batch)))
        logits, cache, mask = self._read([prompt for _, prompt in batch])
        while True:
            tokens = choose_tokens(logits, [streams[row].random() for row in active], **self._sampling)
            going_on = []
            for place, (row, token) in enumerate(zip(active, tokens, strict=True)):
                call, prompt = batch[row]
                drawn[row].append(token)
                at_limit = (
                    len(drawn[row]) >= self._limit(call) or len(prompt) + len(drawn[row]) == self._window
                )
                if token in self._ends or at_limit:
                    yield call, self._answer(call, prompt, drawn[row])
                else:
                    going_on.append(place)
            if not going_on:
                return
            if len(going_on) < len(active):
                mask = self._keep_rows(cache, mask, going_on)
                active = [active[place] for place in going_on]
            logits, cache, mask = self._forward([drawn[row][-1:] for row in active], cache, mask)

    def _read(self, prompts: list[tuple[int, ...]]) -> tuple[Any, Any, Any]:
        """Reads each distinct prompt once, and what they all begin with only once."""
        distinct = list(dict.fromkeys(prompts))
        cache, mask, shared = None, None, 0
        if self._can_share and len(distinct) > 1:
            columns = zip(*(prompt[:-1] for prompt in distinct), strict=False)
            shared = len(list(takewhile(lambda tokens: len(set(tokens)) == 1, columns)))
        if shared:
            _, cache, mask = self._forward([distinct[0][:shared]], None, None)
            mask = self._keep_rows(cache, mask, [0] * len(distinct))
        logits, cache, mask = self._forward([prompt[shared:] for prompt in distinct], cache, mask)
        rows = [distinct.index(prompt) for prompt in prompts]
        return logits[rows], cache, self._keep_rows(cache, mask, rows)

    def _forward(self, rows: Sequence[Sequence[int]], cache: Any, mask: Any) -> tuple[Any, Any, Any]:
        width = max(map(len, rows))
        tokens = torch.tensor([[0] * (width - len(row)) + list(row) for row in rows], device=self._device)
        real = torch.tensor([[0] * (width - len(row)) + [1] * len(row) for row in rows], device=self._device)
        mask = real if mask is None else torch.cat([mask, real], dim=1)
        optional = {"position_ids": (mask.cumsum(1) - 1).clamp(min=0)[:, -width:], "logits_to_keep": 1}
        try:
            with torch.inference_mode():
                output = self._network(
                    input_ids=tokens,
                    attention_mask=mask,
                    use_cache=True,
                    **{self._cache_name: cache},
                    **{name: value for name, value in optional.items() if name in self._accepts},
                )
        except torch.OutOfMemoryError:
            raise Stopped(f"{self._model.name!r} ran out of memory. Lower its `batch_size`.") from None
        return output.logits[:, -1], output[self._cache_name], mask

    def _keep_rows(self, cache: Any, mask: Any, rows: list[int]) -> Any:
        with torch.inference_mode():
            cache.reorder_cache(torch.tensor(rows, device=self._device))
        return mask[rows]

    def _text(self, prompt: tuple[int, ...], drawn: list[int]) -> str:
        """Special tokens stay for the cleaning, since they are what sets reasoning and later turns apart."""
        fillers = (self._tokenizer.pad_token_id, self._tokenizer.unk_token_id)
        text = self._tokenizer.decode([token for token in drawn if token not in fillers])
        # Where the template opens the reasoning, an answer that is cut off would have no tag at all.
        opened = _OPEN_REASONING.search(self._tokenizer.decode(prompt[-16:]))
        return f"{opened[0] if opened and self._tokenizer.chat_template else ''}{text}"

    def _answer(self, call: Call, prompt: tuple[int, ...], drawn: list[int]) -> Answer:
        ended = drawn[-1] in self._ends
        request = {"model": self._model.model, "messages": call.conversation, "max_tokens": self._limit(call)}
        return Answer(
            self._text(prompt, drawn[:-1] if ended else drawn),
            "stop" if ended else "length",
            model_version=self._revision,
            input_tokens=len(prompt),
            output_tokens=len(drawn),
            request=request | self._sampling | {"seed": call.seed},
        )


def choose_tokens(
    logits: Any, draws: Sequence[float], temperature: float, top_p: float, top_k: int
) -> list[int]:
    """For each row, the token at which the cumulative probability passes that row's uniform draw."""
    if temperature == 0:
        return list(logits.argmax(-1).tolist())
    best, tokens = logits.float().topk(min(top_k or logits.shape[-1], logits.shape[-1]))
    chances = (best.cpu().double() / temperature).softmax(-1)
    cumulative = (chances * (chances.cumsum(-1) - chances < top_p)).cumsum(-1)
    targets = torch.tensor(draws, dtype=torch.float64)[:, None] * cumulative[:, -1:]
    return list(tokens.cpu().gather(1, (cumulative < targets).sum(-1, keepdim=True))[:, 0].tolist())


def _load(model: Model, folder: Path, device: str) -> tuple[Any, Any, str | None]:
    on_disk = folder / Path(model.model).expanduser()
    source = str(on_disk) if on_disk.is_dir() else model.model
    transformers.logging.disable_progress_bar()
    try:
        # Half precision is slow on most CPUs, and its rounding depends more on the batch.
        dtype = torch.float32 if device == "cpu" else "auto"
        options = {"revision": model.revision, "trust_remote_code": False}
        network = transformers.AutoModelForCausalLM.from_pretrained(source, dtype=dtype, **options).to(device)
        tokenizer = transformers.AutoTokenizer.from_pretrained(source, **options)
    except (OSError, ValueError, RuntimeError, AssertionError) as error:
        raise InputError(
            f"Cannot load {model.model!r} on {device}: {Secrets().in_error(str(error))} "
            "Give the name of a causal language model on huggingface.co, or its folder."
        ) from None
    if on_disk.is_dir():
        weights = sorted(file for file in on_disk.iterdir() if file.suffix in (".safetensors", ".bin"))
        return tokenizer, network.eval(), fingerprint([file_sha256(file) for file in weights])
    # The hub's cache keeps each revision in a folder named after its commit.
    config = transformers.utils.cached_file(
        source, "config.json", revision=model.revision, local_files_only=True
    )
    return tokenizer, network.eval(), Path(config).parent.name
