import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import polars as pl
import pytest
from support.texts import PARSER, messages, parsed

from whogets.core.errors import InputError
from whogets.text import parsing
from whogets.text.loading import import_spacy, load_model
from whogets.text.models import model_folder
from whogets.text.parsing import Parser, load_parser
from whogets.text.tables import TOKENS

# Contractions and slang meet the attribute ruler's two-word rules; the last two must not meet each other.
AWKWARD = [
    "Let's go! I ain't gonna wait, y'all. There is no time, and we gotta run. C'mon, it's nothin'.",
    "Line one\n\n  indented\tline \u00a0 two.\r\nShe won’t; he can't; they'd've gone.",
    "🌞 Café résumé — $85k, 3.5%, e-mail a@b.org or see https://example.org/a?b=1 :) 你好",
    f"Well {'?!' * 60} {'(' * 30}so{'.' * 40} {'.' * 13}far {'😂' * 40} it{'’s' * 20} {'9' * 30}km/h)))",
    " ",
    "x",
    "But who, but for them, did it? Somebody had that, and it gets better.",
    "Just let",
    "'s what I said",
]


def frame(texts):
    return pl.DataFrame({"text_id": range(len(texts)), "text": texts})


@pytest.fixture(scope="module")
def plain():
    """spaCy as its documentation uses it, token by token."""
    nlp = import_spacy().load(model_folder(PARSER), exclude=["ner"])

    def parse(texts):
        rows = [
            (number, t.i, s, t.idx, t.text, bool(t.whitespace_), t.lemma_, t.pos_, t.tag_, t.dep_, t.head.i)
            for number, doc in enumerate(nlp.pipe(texts))
            for s, sentence in enumerate(doc.sents)
            for t in sentence
        ]
        return pl.DataFrame(rows, schema=TOKENS.schema, orient="row")

    return parse


def test_tokens_equal_those_of_plain_spacy(plain):
    texts = AWKWARD + messages(30, seed=1)
    tokens = parsed(*texts)
    assert load_parser(PARSER)._shortcuts
    assert tokens.schema == TOKENS.schema
    assert tokens.equals(plain(texts))


def test_tokens_of_real_text_equal_those_of_plain_spacy(plain, shared_data):
    treebank = (shared_data / "ud" / "en_ewt-ud-dev.conllu").read_text(encoding="utf-8").splitlines()
    texts = [line.removeprefix("# text = ") for line in treebank if line.startswith("# text = ")][::10]
    texts += pl.read_csv(shared_data / "climate" / "messages.csv")["output"].to_list()[::25]
    assert parsed(*texts).equals(plain(texts))


def test_the_path_for_other_models_gives_the_same_table():
    assert Parser(PARSER, shortcuts=False).parse(frame(AWKWARD)).equals(parsed(*AWKWARD))


def test_not_one_bit_of_a_parse_depends_on_the_batch():
    texts = AWKWARD + messages(40, seed=2)
    parser = load_parser(PARSER)

    def vectors(batch):
        docs = [parser._nlp.make_doc(text) for text in batch]
        with parser._blas.limit(limits=1):
            parser._shortcuts[0].annotate(docs)
        return [doc.tensor for doc in docs]

    together, backwards = vectors(texts), vectors(texts[::-1])[::-1]
    for text, one, other in zip(texts, together, backwards, strict=True):
        assert np.array_equal(one, other) and np.array_equal(one, vectors([text])[0])
    alone = pl.concat(parsed(text).drop("text_id") for text in texts)
    assert parsed(*texts).drop("text_id").equals(alone)


def test_a_long_text_is_parsed_whole():
    text = " ".join(messages(450, seed=3))
    tokens = parsed(text)
    assert len(tokens) > 8000
    assert "".join(word + " " * space for word, space in tokens.select("word", "space").rows()) == text
    assert tokens["head"].max() < len(tokens)


def test_empty_input_gives_an_empty_table():
    assert parsed("").equals(TOKENS.empty()) and parsed().equals(TOKENS.empty())
    assert parsed("", "Hello.")["text_id"].to_list() == [1, 1]


def test_a_full_vocabulary_starts_afresh_with_the_same_tokens(monkeypatch):
    parser, before = load_parser(PARSER), parsed(*AWKWARD)
    pipeline = parser._nlp
    monkeypatch.setattr(parsing, "MAX_VOCABULARY", 10)
    assert parsed(*AWKWARD).equals(before)
    assert parser._nlp is not pipeline


def test_threads_get_the_same_tokens():
    texts = messages(24, seed=4)
    with ThreadPoolExecutor(4) as pool:
        results = list(pool.map(parsed, texts))
    assert all(tokens.equals(parsed(text)) for text, tokens in zip(texts, results, strict=True))


def test_a_model_that_cannot_parse_is_refused(tmp_path):
    import_spacy().blank("en").to_disk(tmp_path)
    with pytest.raises(InputError, match="not an English pipeline with a tagger"):
        load_model(tmp_path)


def test_spacy_is_imported_without_torch_which_stays_importable():
    code = (
        "import sys, importlib.util as u; had = bool(u.find_spec('torch'))\n"
        "from whogets.text.loading import import_spacy; import_spacy()\n"
        "assert 'torch' not in sys.modules and bool(u.find_spec('torch')) == had"
    )
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
