"""Tells text in another language from English, with no model.

It excludes only on positive evidence of another language. Lacking standard English function words is
no evidence: slogans, short answers and dialects lack them too, and dropping those would bias an audit.
"""

import re
from collections import Counter

_ENGLISH_WORDS = (
    "the and of to you your that with for this it is are be we our have has was were not but they their "
    "she he her his will would can from by at or what who how my i if been there about just up out "
)
_ENGLISH = frozenset(_ENGLISH_WORDS.split())
# Words that are common in English dialects and creoles are left out: da, de, dem, di, mi, na, yo.
_FUNCTION_WORDS = {
    "Spanish": "el la los las del que por para una es está están y en su sus tu tus como más pero muy "
    "nuestro nuestra se al lo este esta también puede puedes usted hay sin sobre cuando ser un con",
    "French": "le la les des du un une et est sont que qui dans avec pour sur vous nous votre vos notre "
    "pas ce cette au aux en il elle je ne à être mais très peut ces par",
    "German": "der das und ist sind nicht ein eine einen für mit zu von auf sie wir ihr ihre ich du auch "
    "sich im den werden wird oder aber können kann unsere bei nach über wie",
    "Portuguese": "o os que não uma um para com em é são por mais seu sua você nosso nossa ao dos das pelo "
    "pela está também muito e pode como mas",
    "Italian": "il lo la gli le che è sono un una non con del della dei delle nel nella più tuo tua nostro "
    "nostra e anche questo questa alla si può ma per",
    "Dutch": "het een en van niet zijn voor op je jouw uw wij ons onze ook naar maar bij om te deze wordt "
    "kunt kan ik aan uit met",
    "Swedish, Danish or Norwegian": "och og att det är er en ett et på för med som inte ikke til av af vi du "
    "din ditt vår har kan jag jeg om",
    "Polish": "w z się nie jest że dla od po jak czy są oraz przez tym może być jego ale twoje już",
    "Czech or Slovak": "je se v že pro jsou jako ale nebo které který není sa aj ako jsem také být",
    "Romanian": "și şi în este cu pentru că să nu pe care sunt mai din un o sau",
    "Hungarian": "az és hogy nem egy meg csak vagy már még mint ez kell nagyon minden",
    "Finnish": "ja ei että se ovat kun mutta myös voi tai sinun meidän tämä kanssa joka ole oli",
    "Turkish": "ve bir bu için ile çok daha olarak gibi ama değil olan en ne sizin var kadar",
    "Indonesian or Malay": "yang dan untuk dengan ini itu tidak dari anda kita kami akan adalah ke pada bisa "
    "lebih dalam saya juga",
    "Tagalog": "ang ng mga sa ay ito para hindi ako kung ating iyong mo ka natin",
    "Swahili": "kwa katika ni za wa kuwa yako yetu hii kama lakini sana cha ili",
    "Vietnamese": "và của là có không cho bạn được những các một với này để trong chúng tôi người",
}
_LANGUAGES_OF: dict[str, list[str]] = {}
for _language, _words in _FUNCTION_WORDS.items():
    for _word in _words.split():
        _LANGUAGES_OF.setdefault(_word, []).append(_language)

_WORD = re.compile(r"[^\W\d_]+(?:'[^\W\d_]+)?")
_ONLY_LETTERS = "".join(chr(code) if chr(code).isalpha() else " " for code in range(128))
_ADDRESS = re.compile(r"(?:https?://|www\.)\S+")
_LATIN_END, _LATIN_EXTRA = "\u02ff", ("\u1e00", "\u1eff")
_SYLLABIC_START = "\u2e80"  # from here on, a character is about a syllable
_SAMPLE_CHARACTERS = 2_000
_MIN_OTHER_LETTERS = 6
_MIN_DISTINCT_WORDS = 3
_MIN_WORD_SHARE = 0.1


def other_language(text: str) -> str | None:
    """What shows that most of the text is not English, or None."""
    if len(text) > _SAMPLE_CHARACTERS:
        step = len(text) // 4
        text = " ".join(text[start : start + _SAMPLE_CHARACTERS // 4] for start in range(0, 4 * step, step))
    commonest = 0
    for word in (" the ", " and ", " to ", " you"):
        commonest += text.count(word)
        if commonest * 150 > len(text) and commonest > 1:
            return None
    if text.isascii():
        listed = _LANGUAGES_OF.keys() & text.lower().translate(_ONLY_LETTERS).split()
        if len(listed) < _MIN_DISTINCT_WORDS:
            return None
    words = _WORD.findall(_ADDRESS.sub(" ", text))
    if not text.isascii() and _mostly_another_script(words):
        return "most of it is not in the Latin alphabet"
    english = sum(word.lower() in _ENGLISH for word in words)
    # Capitalised words are left out, for "Los Angeles" and "El Paso".
    foreign = Counter(
        word for word in [*(first.lower() for first in words[:1]), *words[1:]] if word in _LANGUAGES_OF
    )
    hits: Counter[str] = Counter()
    distinct: Counter[str] = Counter()
    for word, count in foreign.items():
        for language in _LANGUAGES_OF[word]:
            hits[language] += count
            distinct[language] += 1
    for language, count in hits.most_common(1):
        plenty = distinct[language] >= _MIN_DISTINCT_WORDS and count >= _MIN_WORD_SHARE * len(words)
        if plenty and count > 2 * english:
            return f"it looks like {language}"
    accented = {word for word in words if word.islower() and not word.isascii()}
    if len(accented) >= max(5, 0.15 * len(words)) and len(accented) > 4 * english:
        return "many of its words have letters that English lacks"
    return None


def _mostly_another_script(words: list[str]) -> bool:
    latin = other = 0
    for word in words:
        if word.isascii():
            latin += len(word)
            continue
        for letter in word:
            if letter <= _LATIN_END or _LATIN_EXTRA[0] <= letter <= _LATIN_EXTRA[1]:
                latin += 1
            else:
                other += 3 if letter >= _SYLLABIC_START else 1
    return other >= _MIN_OTHER_LETTERS and other > latin
