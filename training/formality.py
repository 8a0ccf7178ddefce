"""Fits the formality model by ridge regression, and folds the word vectors into its weights."""

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import LinearOperator, lsqr

from whogets.measures.style.formality import FormalityModel, form_features
from whogets.measures.style.words import Sentences

# Chosen on one inner split. The scales set how hard each kind of feature is shrunk.
PENALTY = 4.0
VECTOR_SCALE, RARITY_SCALE = 0.15, 5.0


def fit_formality(
    sentences: Sentences, ratings: np.ndarray, features: np.ndarray, use: np.ndarray
) -> FormalityModel:
    """`ratings`, from -3 to 3, and `use` have an entry for each text; `features` has a row for each word."""
    count, lengths = len(sentences.starts), sentences.lengths[:, None]
    bounds = np.append(sentences.starts, len(sentences.words))
    words = sparse.csr_array((np.ones(len(sentences.words)), sentences.words, bounds), (count, len(features)))
    owner = sentences.text_ids.astype(np.int64)
    shares = 1 / np.bincount(owner)[owner]
    texts = np.flatnonzero(use & (np.bincount(owner, minlength=len(use)) > 0))
    average = sparse.csr_array((shares, (owner, np.arange(count))), (len(use), count))[texts]

    summed, averaged = average @ words.multiply(lengths**-0.5), average @ words.multiply(1 / lengths)
    vectors, rarity = VECTOR_SCALE * features, RARITY_SCALE * features[:, -2:]
    blocks = [summed @ vectors, averaged @ rarity, average @ form_features(sentences)]
    own, dense, bias = _ridge(summed, np.hstack(blocks), (ratings[texts] + 3) / 6)
    of_vectors, of_rarity, of_form = np.split(dense, np.cumsum([block.shape[1] for block in blocks[:2]]))
    return FormalityModel(
        summed=(own + vectors @ of_vectors).astype(np.float16),
        averaged=(rarity @ of_rarity).astype(np.float16),
        form=of_form,
        bias=np.array(bias),
    )


def _ridge(words: sparse.csr_array, dense: np.ndarray, y: np.ndarray) -> tuple[np.ndarray, np.ndarray, float]:
    """The weights of both blocks, and an intercept that is not shrunk."""
    split = words.shape[1]

    def predict(weights: np.ndarray) -> np.ndarray:
        return words @ weights[:split] + dense @ weights[split:]

    def centre(values: np.ndarray) -> np.ndarray:
        return values - values.mean()

    design = LinearOperator(
        (len(y), split + dense.shape[1]),
        matvec=lambda weights: centre(predict(weights)),
        rmatvec=lambda errors: np.concatenate([centre(errors) @ words, centre(errors) @ dense]),
    )
    weights = lsqr(design, centre(y), damp=PENALTY**0.5, atol=1e-7, btol=1e-7)[0]
    return weights[:split], weights[split:], float((y - predict(weights)).mean())
