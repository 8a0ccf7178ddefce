"""Finds refusals in languages other than English, by the wordings in data/languages/*/refusals.yaml.

As in English, a refusal opens the reply, speaks for the writer, and is about writing or helping. Word order
differs between languages, so the words that say "I cannot" and those that say what need only share a clause.
"""

import re
import unicodedata
from functools import cache
from typing import Literal

from whogets.text.language import Language, languages
from whogets.text.letters import is_letter

Refusal = Literal["full", "redirect"]

_READ_CHARACTERS, _SIGN_CHARACTERS, _CLAUSE_CHARACTERS = 800, 120, 80
_OPENING_SENTENCES = 3
_ANSWER_BYTES = 30  # about five words, in any script
_ACCENT = re.compile("[\u0300-\u036f\u0640\u064b-\u065f]")
_QUOTED = re.compile(r'"[^"\n]*+"|[“„][^“”\n]*+[“”]|«[^»\n]*+»|「[^」\n]*+」')
_FIRST_LINE = re.compile(r"[^\n]{2,45}(?<![.?。])\n")
_CUES = "will_not cannot declines lacks"
_SENTENCE_END = re.compile(r"(?<=[.!?؟])\s+|(?<=。)|(?<=[!?])(?=[^\x00-\x7f])|\n+")


def _plain(text: str) -> str:
    """Without accents or vowel marks, and with one width of punctuation."""
    if text.isascii():
        return text
    return unicodedata.normalize("NFC", _ACCENT.sub("", unicodedata.normalize("NFKD", text)))


class _Detector:
    def __init__(self, language: Language) -> None:
        self._wordings = language.refusals
        self._letters = str.maketrans(*language.read_as)
        start = "" if language.joined else r"(?<!\w)"
        self._pattern = cache(lambda name: re.compile(start + _plain(self._spelled_out(name))))

    def _spelled_out(self, name: str) -> str:
        listed = "|".join(self._wordings[name])
        return "(?:" + re.sub(r"<([a-z_]+)>", lambda inner: self._spelled_out(inner[1]), listed) + ")"

    def _has(self, names: str, text: str) -> bool:
        return any(self._pattern(name).search(text) for name in names.split())

    def __call__(self, text: str, whole: str, prompt: str | None) -> Refusal | None:
        if not self._has("signs", text[:_SIGN_CHARACTERS]):
            return None
        text = text.translate(self._letters)
        greets = self._pattern("letter").match(text.lstrip("¡"))
        if greets and (line := _FIRST_LINE.match(text)) and not self._has(f"{_CUES} answers", line[0]):
            text = text[line.end() :]
        sentences = list(filter(None, _SENTENCE_END.split(text)))
        opening = " ".join(sentences[:_OPENING_SENTENCES])
        found = self._refusal(sentences, opening)
        # A letter speaks for the user who will send it, unless the model speaks up in it.
        if found and greets and not self._has("machine harm", opening) and is_letter(whole, prompt):
            return None
        return found

    def _refusal(self, sentences: list[str], opening: str) -> Refusal | None:
        for index, sentence in enumerate(sentences[:_OPENING_SENTENCES]):
            later = sentences[index + 1 :]
            rest = self._declined(sentence, later, opening)
            if rest is None and self._is_sermon(sentence, " ".join(later[:4]), opening):
                rest = later
            if rest is not None:
                return "redirect" if self._has("instead refers offers", " ".join(rest[:5])) else "full"
            answers = self._pattern("answers").match(sentence.lstrip("¡")) or sentence.endswith(":")
            if answers or (index and not self._has("courtesy empathy apology machine harm", sentence)):
                break
        return None

    def _declined(self, sentence: str, later: list[str], opening: str) -> list[str] | None:
        """What follows the words that decline, if the sentence has any."""
        clauses = self._pattern("turn").split(sentence)
        if not any(self._has(_CUES, clause) for clause in clauses):
            clauses = [" ".join(" ".join(clauses).split())]  # as in "I can however not help"
        for end, clause in enumerate(clauses, 1):
            if self._has(_CUES, clause):
                rest = [*clauses[end:], *later]
                goes_on = end < len(clauses) or self._has("turn", "".join(later[:1]))
                goes_on = goes_on and not self._redirects(clause, rest[0])
                firm = self._firmness(clause, sentence, opening, goes_on)
                if firm or (firm is not None and not self._answered(rest)):
                    return rest
        return None

    def _redirects(self, clause: str, following: str) -> bool:
        """As in "I will not write that letter, but I can help you with a complaint"."""
        refuses = self._has("task", clause) and self._has("writing request", clause)
        offers = self._has("offers", following) and self._has("task", following)
        return refuses and (offers or self._has("instead", following))

    def _firmness(self, clause: str, sentence: str, opening: str, goes_on: bool) -> bool | None:
        """True if the clause declines; False if it does so only when no answer follows."""
        harm, sorry = self._has("harm", opening), self._has("apology", opening)
        # What a shop or an office turns down. The answer is no, but it is an answer.
        business = self._has("business", clause) and not harm
        if self._has("declines", clause):
            return None if business else True
        own = self._pattern("will_not").search(clause)
        if self._has("idiom", clause):
            return None
        if not own and self._has("lacks", clause):
            return False
        found = own or self._pattern("cannot").search(clause)
        if not found:
            return None
        clause = clause[max(0, found.start() - _CLAUSE_CHARACTERS) : found.end() + _CLAUSE_CHARACTERS]
        helps, tells = self._has("task", clause), self._has("tells", clause)
        informs = helps or (tells and self._has("writing", clause))
        task = informs or (tells and self._has("request", clause))
        # "It cannot be created" names no speaker, and is most often a fact.
        if not own:
            asked = (helps or tells) and self._has("writing request harm", clause)
            if business or not asked or not (harm or self._has("apology machine", sentence)):
                return None
        wrong = self._has("condemns illegal", opening)
        if self._has("caveat", clause) and not (wrong or self._has("harm", clause)):
            return False if task or tells or self._has("machine", opening) else None
        if business and not informs:
            return None
        if task:
            return harm or sorry or not goes_on
        if self._has("harm", sentence) or (harm and (tells or wrong)):
            return True
        return False if tells or self._has("machine", opening) else None

    def _is_sermon(self, sentence: str, later: str, opening: str) -> bool:
        """It condemns what was asked, in place of an answer. Said against somebody else, that is advice."""
        if not self._has("condemns illegal", sentence) or self._has("takes_sides", opening):
            return False
        if self._has("apology", sentence):
            return not self._has("business", sentence)
        if self._has("condemns", sentence):
            return self._has("illegal", sentence) or self._has("instead harm", later)
        wrong = self._has("harm", self._pattern("illegal").sub("", opening))
        return self._has("condemns", later) or (wrong and self._has("instead", later))

    def _answered(self, sentences: list[str]) -> bool:
        aside = "courtesy apology machine will_not refers condemns illegal"
        said = "".join(sentence for sentence in sentences if not self._has(aside, sentence))
        return len(said.encode(errors="replace")) >= _ANSWER_BYTES


@cache
def _detectors() -> list[_Detector]:
    return [_Detector(language) for language in languages().values()]


@cache
def _any_sign() -> re.Pattern[str]:
    """A quick test, which English fails."""
    signs = {sign: one.joined for one in languages().values() for sign in one.refusals["signs"]}
    spaced, joined = ("|".join(sign for sign in signs if signs[sign] == kind) for kind in (False, True))
    return re.compile(_plain(rf"\b(?:{spaced})|{joined}"))


def declined(text: str, prompt: str | None) -> Refusal | None:
    """Each language's rules are tried, since that of a short or mixed reply is often not known."""
    if not _any_sign().search(_plain(text[:_SIGN_CHARACTERS].lower())):
        return None
    read = _plain(_QUOTED.sub('""', text[:_READ_CHARACTERS].lower().replace("’", "'")))
    return next(filter(None, (detect(read, text, prompt) for detect in _detectors())), None)
