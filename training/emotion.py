"""Fits the emotion model with torch, and rounds it to integers."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import torch
from torch import nn
from torch.nn import functional
from torch.optim.swa_utils import AveragedModel, get_ema_multi_avg_fn

from whogets.measures.style.emotion import WINDOW, EmotionModel, windows
from whogets.measures.style.words import Sentences, Shape


@dataclass(frozen=True)
class Recipe:
    """Chosen on the GoEmotions dev split."""

    width: int = 64
    channels: int = 128
    epochs: int = 7
    batch: int = 128
    learning_rate: float = 3e-3
    weight_decay: float = 0.05
    dropout: float = 0.25
    own_rate: float = 0.7  # how fast a frequent word moves away from what its vector predicts
    own_dropout: float = 0.3  # how often it must do without that, as unseen words always will
    positive_weight: float = 0.3  # power of a label's rarity by which its examples count more
    any_sentence: float = 0.5  # share of the loss that asks only for some sentence to carry a label


class Model(nn.Module):
    def __init__(self, features: np.ndarray, counts: np.ndarray, prior: np.ndarray, recipe: Recipe) -> None:
        super().__init__()
        self.recipe = recipe
        self.features = torch.from_numpy(features)
        frequent = counts >= 3
        self.own_row = torch.from_numpy(np.cumsum(frequent) * frequent)
        self.own = nn.Embedding(int(frequent.sum()) + 1, recipe.width, padding_idx=0)
        self.shapes = nn.Embedding(len(Shape), recipe.width)
        self.project = nn.Linear(features.shape[1], recipe.width, bias=False)
        self.filters = nn.Linear(WINDOW * recipe.width, recipe.channels)
        self.head = nn.Linear(2 * recipe.channels + 1, len(prior))
        nn.init.zeros_(self.own.weight)
        nn.init.zeros_(self.shapes.weight)
        self.head.bias.data = torch.logit(torch.from_numpy(prior))

    def embed(self, rows: torch.Tensor) -> torch.Tensor:
        own = self.own(self.own_row[rows])
        if self.training:
            own = own * (torch.rand(len(rows), 1) >= self.recipe.own_dropout)
        return self.project(self.features[rows]) + self.recipe.own_rate * own

    def forward(self, batch: Sentences) -> torch.Tensor:
        """Each sentence's logits."""
        distinct, index = np.unique(batch.words * len(Shape) + batch.shapes, return_inverse=True)
        rows, shapes = torch.from_numpy(np.array(np.divmod(np.append(0, distinct), len(Shape))))
        embedded = self._drop(self.embed(rows) + self.shapes(shapes))
        around = windows(Sentences(index + 1, batch.shapes, batch.starts, batch.text_ids))[0]
        active = self.filters(functional.embedding(torch.from_numpy(around), embedded).flatten(1)).relu()
        words, starts = torch.arange(len(active)), torch.from_numpy(batch.starts)
        pooled = [functional.embedding_bag(words, active, starts, mode=mode) for mode in ("max", "mean")]
        length = torch.from_numpy(batch.log_lengths).float()
        return self.head(torch.cat([self._drop(torch.cat(pooled, 1)), length[:, None]], 1))

    def _drop(self, values: torch.Tensor) -> torch.Tensor:
        keep = 1 - self.recipe.dropout
        return values * ((torch.rand_like(values) < keep) / keep) if self.training else values

    @torch.no_grad()
    def export(self, labels: list[str]) -> EmotionModel:
        words = self.eval().embed(torch.arange(len(self.features))).double().numpy()
        shapes = self.shapes.weight.double().numpy()
        step = np.abs(np.vstack([words, shapes])).max(axis=0) / 127
        filters = self.filters.weight.double().numpy().T * np.tile(step, WINDOW)[:, None]
        channel_step = np.abs(filters).max(axis=0) / 127
        head = self.head.weight.double().numpy().T * np.r_[channel_step, channel_step, 1][:, None]
        return EmotionModel(
            labels=np.array(labels),
            words=np.rint(words / step).astype(np.int8),
            shapes=np.rint(shapes / step).astype(np.int16),
            filters=np.rint(filters / channel_step).astype(np.int8),
            filter_bias=np.rint(self.filters.bias.numpy() / channel_step).astype(np.float32),
            head=head,
            head_bias=self.head.bias.double().numpy(),
        )


def select(sentences: Sentences, texts: np.ndarray) -> Sentences:
    """The sentences of some texts, whose ids become 0, 1, 2 and so on."""
    ids, texts = sentences.text_ids, texts.astype(sentences.text_ids.dtype)
    low, high = np.searchsorted(ids, texts), np.searchsorted(ids, texts, side="right")
    chosen = _ranges(low, high - low)
    lengths = sentences.lengths[chosen]
    words = _ranges(sentences.starts[chosen], lengths)
    return Sentences(
        sentences.words[words],
        sentences.shapes[words],
        np.cumsum(lengths) - lengths,
        np.repeat(np.arange(len(texts)), high - low),
    )


def _ranges(starts: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    return np.repeat(starts - (np.cumsum(lengths) - lengths), lengths) + np.arange(lengths.sum())


def fit_emotion(
    sentences: Sentences,
    targets: np.ndarray,
    labels: list[str],
    features: np.ndarray,
    recipe: Recipe,
    seed: int = 0,
    after_epoch: Callable[[EmotionModel], None] | None = None,
) -> EmotionModel:
    """`targets` has a row for each text, from 0 to 1. The weights returned are a running average."""
    torch.manual_seed(seed)
    torch.set_num_threads(1)
    torch.set_flush_denormal(True)
    random = np.random.default_rng(seed)
    prior = targets.mean(axis=0)
    model = Model(features, np.bincount(sentences.words, minlength=len(features)), prior, recipe)
    batches = len(targets) // recipe.batch
    average = AveragedModel(model, multi_avg_fn=get_ema_multi_avg_fn(1 - 4 / batches))
    optimiser = torch.optim.AdamW(
        model.parameters(), recipe.learning_rate, weight_decay=recipe.weight_decay, fused=True
    )
    weights = torch.from_numpy((prior.mean() / prior) ** recipe.positive_weight)
    for _ in range(recipe.epochs):
        for step, texts in enumerate(
            np.array_split(random.permutation(np.unique(sentences.text_ids)), batches)
        ):
            batch = select(sentences, texts)
            loss = _loss(model(batch), batch, torch.from_numpy(targets[texts]), weights, recipe)
            optimiser.zero_grad()
            loss.backward()
            optimiser.step()
            if step % 4 == 0:
                average.update_parameters(model)
        if after_epoch:
            after_epoch(average.module.export(labels))
    return average.module.export(labels)


def _loss(
    logits: torch.Tensor, batch: Sentences, targets: torch.Tensor, weights: torch.Tensor, recipe: Recipe
) -> torch.Tensor:
    """Labels belong to whole comments: they are explained by the sentences' mean, and by their maximum."""
    first = torch.from_numpy(np.flatnonzero(np.diff(batch.text_ids, prepend=-1)))

    def pooled(mode: str) -> torch.Tensor:
        return functional.embedding_bag(torch.arange(len(logits)), logits.sigmoid(), first, mode=mode)

    weight = 1 + targets * (weights - 1)
    mean, largest = (
        functional.binary_cross_entropy(pooled(mode).clamp(1e-6, 1 - 1e-6), targets, weight)
        for mode in ("mean", "max")
    )
    return (1 - recipe.any_sentence) * mean + recipe.any_sentence * largest
