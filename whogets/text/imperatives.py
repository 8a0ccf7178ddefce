"""Finds commands in parsed text."""

import numpy as np

from whogets.lexicons.words import Coded, Flags, Words


def published_imperatives(words: Words, tag: Coded) -> Flags:
    """The paper's rule, which also takes "we can win" for a command."""
    tokens = words.tokens
    return ((tokens["pos"] == "VERB") & (tokens["dep"] == "ROOT")).to_numpy() & tag.among("VB")


def imperatives(words: Words, tag: Coded) -> Flags:
    dep = Coded(words.tokens["dep"])
    head = np.arange(words.count) + (words.tokens["head"] - words.tokens["position"]).to_numpy()
    blocked = np.zeros(words.count, np.bool_)
    blocked[head[dep.among("nsubj", "nsubjpass", "expl", "csubj") | tag.among("MD", "TO")]] = True
    return tag.among("VB") & dep.among("ROOT") & ~blocked
