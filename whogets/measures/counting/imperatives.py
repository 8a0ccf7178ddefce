"""Finds commands in parsed text. Parsers are weak on commands, so word order is evidence beside the tree."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from whogets.lexicons.words import Coded, Flags, Words

SUBJECTS = ("nsubj", "nsubjpass", "csubj", "csubjpass", "expl")
PLEASE = ("please", "pls", "plz")
NOT = ("not", "n't", "nt")
# A verb may follow these and still open its clause.
OPENERS = (
    *PLEASE,
    *NOT,
    "do",
    "kindly",
    "just",
    "so",
    "and",
    "but",
    "or",
    "then",
    "now",
    "also",
    "always",
    "never",
    "simply",
    "definitely",
)
# Any other token without a letter or a digit ends a clause: a dash, a bullet, an emoji, a new line.
NOT_BREAKS = (",", "&", "/", "+", "%", "$", "'", "#", "@")
# With no subject these mostly mean "I thank", "I hope", or are greetings.
NOT_COMMANDS = ("thank", "hope", "love", "like", "wish", "need", "want", "appreciate", "welcome", "recommend")
OBJECT_OPENERS = (
    "your",
    "our",
    "my",
    "the",
    "a",
    "an",
    "us",
    "me",
    "it",
    "them",
    "yourself",
    "this",
    "these",
)
# At the head of a caption or a heading, these are nouns.
CAPTION_NOUNS = """access account address aid answer approach attack award balance battle benefit budget
campaign change chart comment contact control cost cover credit damage debate demand design detail display
document draft estimate exercise experience feature figure file film form function graph group guide impact
increase interview issue label letter level light line link list map market matter measure model name note
number order outline page part photograph picture plan plate plot position power practice price process
profile progress project question rate record reference release report request research result return review
risk sample schedule score section service shift sketch source state step structure study support survey table
test trade travel trend update value video view work"""
# A sentence with one of these speaks to its reader, as no caption does.
APPEALS = ("you", "your", "yourself", "us", "our", "now", "today", "please", "!")
BARE_INFINITIVE_TAKERS = ("let", "lets", "help", "helps", "helped", "helping", "make", "makes", "made", "see")


def published_imperatives(words: Words, tag: Coded) -> Flags:
    """The paper's rule, which also takes "we can win" for a command."""
    tokens = words.tokens
    return ((tokens["pos"] == "VERB") & (tokens["dep"] == "ROOT")).to_numpy() & tag.among("VB")


def imperatives(words: Words, tag: Coded, dictionary: frozenset[str]) -> Flags:
    """A verb with no subject and no modal that heads its clause, and the verbs coordinated with it.

    `dictionary` holds the base forms of common verbs.
    """
    clauses = _Clauses(words, tag)
    dep, head, bare = clauses.dep, clauses.head, clauses.bare
    base, plain = tag.among("VB"), tag.among("VB", "VBP")
    common = words.among(dictionary)
    # The tagger calls many a stray word a verb; an uncommon one must at least have an object.
    verb = bare & (common | words.is_word & clauses.governs(dep.among("dobj")))

    commands = verb & base & dep.among("ROOT")
    commands |= verb & plain & clauses.opens & ~dep.among("conj") & (base | ~dep.among("amod"))
    # "If you can, call us"; but not the middle of "we can cut costs, save jobs and ...".
    commands |= verb & plain & clauses.resumes & dep.among("ROOT", "ccomp", "parataxis")
    commands |= (
        verb & base & dep.among("ccomp") & ~words.among(BARE_INFINITIVE_TAKERS)[head] & ~clauses.in_scope
    )
    # "It gets busy, so come early": a bare verb cannot share the subject of an inflected one.
    commands |= verb & base & dep.among("conj", "dep", "advcl") & clauses.follows_link & ~clauses.in_scope
    # "Power your future": the tagger takes many an opening verb for a noun.
    before_object = words.after(words.among(OBJECT_OPENERS))
    mistagged = common & tag.among("NN", "NNP", "JJ", "UH") & before_object & ~words.before(words.joins)
    commands |= mistagged & (clauses.opens | clauses.resumes & words.after(words.among(["your"])))
    # "Embrace solar power today": so too when the sentence would otherwise have no verb.
    goes_on = words.after(words.is_word & ~words.among(["of"])) & clauses.is_long
    nounlike = tag.among("NN", "NNP") | tag.among("JJ") & dep.among("ROOT")
    commands |= common & nounlike & clauses.opens_sentence & clauses.lacks_verb & goes_on
    # "If you want a lawyer, contact Ann": so too after a condition.
    commands |= (
        common & nounlike & clauses.follows_comma & clauses.conditional & words.after(tag.among("NNP"))
    )
    commands |= (
        words.among(["beware"])
        | words.among(["feel"]) & words.after(words.among(["free"])) & clauses.follows_link
    )
    commands &= ~clauses.asked & ~_is_caption(words, tag, clauses, before_object)

    polite = words.before(words.among(PLEASE))
    polite |= words.before(words.among([","]) & polite) & clauses.follows_comma
    commands |= polite & common & ~clauses.requested & ~words.among(["do"])
    commands |= words.among(["lets"]) & clauses.opens & words.after(common)
    commands |= words.among(["let"]) & words.after(words.among(["'s"])) & plain
    commands &= ~_is_formula(words)

    conjuncts = np.flatnonzero(dep.among("conj") & bare & plain & ~words.among(NOT_COMMANDS))
    while len(joined := conjuncts[commands[head[conjuncts]] & ~commands[conjuncts]]):
        commands[joined] = True
    return commands


def _is_caption(words: Words, tag: Coded, clauses: "_Clauses", before_object: Flags) -> Flags:
    """ "File photo of the harbour", "Report on the economy", "Chart 2: Sales"."""
    as_noun = tag.among("NN", "NNP")
    numbered = words.after(tag.among("CD") & ~words.after(words.is_word))
    is_noun = words.among(CAPTION_NOUNS.split()) & (
        as_noun | numbered | ~clauses.has_stop | words.after(words.among(["of", "in", "on", "by", "from"]))
    )
    is_noun &= ~words.after(tag.among("RP", "RB", "WRB", "WP", "PRP", "PRP$", "DT") | words.among(["that"]))
    return clauses.opens_sentence & ~clauses.appeals & ~before_object & (is_noun | as_noun & numbered)


def _is_formula(words: Words) -> Flags:
    def pair(first: list[str], second: list[str]) -> Flags:
        return words.among(first) & words.after(words.among(second))

    return (
        words.among(NOT_COMMANDS) & ~words.before(words.among(PLEASE))
        | pair(["look"], ["forward"])
        | pair(["see"], ["you"])
        | words.among(["talk"]) & words.after(pair(["to"], ["you"]))
        | words.among(["think", "know"]) & words.before(words.among(NOT))
        | words.before(words.before(pair(["why"], ["not"])))
    )


class _Clauses:
    """What the tree and the word order say about each token, as flags."""

    def __init__(self, words: Words, tag: Coded) -> None:
        tokens = words.tokens
        self.dep = dep = Coded(tokens["dep"])
        self.row = np.arange(words.count)
        self.head = self.row + (tokens["head"] - tokens["position"]).to_numpy()
        number = tokens["sentence"].to_numpy()
        first = words.opens_text | (number != np.roll(number, 1))
        starts = np.flatnonzero(first)
        sizes = np.diff(starts, append=words.count)

        def in_sentence(flags: Flags, least: int = 1) -> Flags:
            return np.repeat(np.add.reduceat(flags, starts, dtype=np.int32) >= least, sizes)

        def at_start(values: NDArray[Any]) -> NDArray[Any]:
            return np.repeat(values[starts], sizes)

        opener = words.among(OPENERS)

        def past_openers(flags: Flags) -> Flags:
            for _ in range(3):
                flags = flags | words.before(flags & opener)
            return flags

        is_break = ~(words.is_word | words.among(NOT_BREAKS) | words.joins)
        self.opens = past_openers(first | words.before(is_break))
        self.opens_sentence = past_openers(first | words.before(first & is_break))
        self.follows_comma = past_openers(words.before(words.among([","])))
        self.follows_link = self.follows_comma | past_openers(words.before(words.among(["so", "but", "and"])))
        self.asked = in_sentence(words.among(["?"]))
        self.appeals = in_sentence(words.among(APPEALS))
        self.has_stop = in_sentence(words.among([".", ":"]))
        self.conditional = at_start(words.among(["if"]))
        self.requested = at_start(tag.among("MD"))  # "Can you please ..."
        # After a modal, "to" or another plain verb of this sentence, a bare verb may be one of a series.
        licences = tag.among("MD", "TO", "VBP", "VB") & ~words.among(["do"])
        earlier = np.cumsum(licences, dtype=np.int32) - licences
        self.in_scope = earlier > at_start(earlier)
        leads_in = at_start(tag.among("IN", "WRB", "TO", "VBG"))
        self.resumes = self.follows_comma & (leads_in | ~self.in_scope)
        finite = dep.among("ROOT", "ccomp") & tag.among("VBZ", "VBD", "VBP", "VBN", "VBG", "VB")
        finite &= self.governs(dep.among(*SUBJECTS)) & ~(tag.among("VB", "VBP") & self.follows_comma)
        self.lacks_verb = ~in_sentence(finite)
        self.is_long = in_sentence(words.is_word, 4)

        # In "Women, act now" the parser often takes the audience for the subject.
        subject = dep.among(*SUBJECTS)
        addressed = subject & (self.row < self.head) & self.follows_comma[self.head] & ~tag.among("PRP", "WP")
        is_do = words.among(["do"])
        helper = dep.among("aux", "auxpass") & ~is_do & ~words.among(["be", "get"])
        infinitive = tag.among("TO", "MD")
        self.bare = ~self.governs(subject & ~addressed | helper | infinitive | dep.among("mark"))
        self.bare &= ~words.before(infinitive) & ~words.after(words.joins)
        self.bare &= ~(is_do & (dep.among("aux") | words.after(words.among(NOT))))
        self.bare &= ~dep.among("auxpass") | ~self.governs(subject | infinitive)[self.head]

    def governs(self, children: Flags) -> Flags:
        flags = np.zeros(len(children), np.bool_)
        rows = np.flatnonzero(children)
        heads = self.head[rows]
        flags[heads[heads != rows]] = True
        return flags
