import gzip
import json
import subprocess
import sys

import numpy as np
import pytest
import spacy

from whogets.analysis.associations import attribute_sets
from whogets.core.errors import InputError
from whogets.measures.style.vectors import DEFAULT, is_pruned, read_vectors
from whogets.stats.weat import weat

GLOVE = "career 1 0 0.5\ncareer path 9 9 9\nFamily 0 1 -2e-1\ncafé 1 1 1\nnothing 0 0 0\n"


@pytest.mark.parametrize(
    "content",
    [
        GLOVE.encode(),
        f"5 3\n{GLOVE}".encode(),
        GLOVE.replace("\n", " \r\n\r\n").encode("utf-8-sig"),
        GLOVE.replace(" ", "\t").encode("utf-16"),
        GLOVE.encode("cp1252") + b"na\xefve 1 2 3",
        gzip.compress(GLOVE.encode()),
    ],
    ids=["glove", "word2vec", "windows", "utf-16", "windows-1252", "gzip"],
)
def test_text_files(tmp_path, content):
    (tmp_path / "vectors.txt").write_bytes(content)
    found = read_vectors(str(tmp_path / "vectors.txt"), ["career", "family", "café", "nothing", "absent"])
    assert {word: list(vector) for word, vector in found.items()} == {
        "career": [1, 0, 0.5],
        "family": [0, 1, -0.2],
        "café": [1, 1, 1],
    }


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "holds no vectors"),
        (b"home 1 2 3\ncareer 1 2\n", "line 2: expected"),
        (b"home 1 2 3\ncareer 1 nan 3\n", "line 2: expected"),
        (b"word,x,y\ncareer,1,2\n", "line 1: expected"),
        (b"2 3\ncareer " + np.array([0.1, -0.7, 0.3], "f").tobytes(), "line 2: expected"),
        (gzip.compress(GLOVE.encode())[:-12], "Cannot read"),
    ],
    ids=["empty", "short", "nan", "csv", "binary", "cut gzip"],
)
def test_a_bad_file_is_named(tmp_path, content, message):
    (tmp_path / "vectors.txt").write_bytes(content)
    with pytest.raises(InputError, match=message):
        read_vectors(str(tmp_path / "vectors.txt"), ["career"])


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(InputError, match=r"glove\.txt.* not a file"):
        read_vectors(str(tmp_path / "glove.txt"), ["career"])


def test_a_spacy_model_gives_what_spacy_gives(tmp_path):
    nlp, random = spacy.blank("en"), np.random.default_rng(0)
    nlp.to_disk(tmp_path / "bare")
    words = [*("x" * length for length in range(1, 20)), "naïve", "agent", *(f"word{n}" for n in range(300))]
    for word in words:
        nlp.vocab.set_vector(word, random.normal(size=4).astype("f"))
    nlp.to_disk(tmp_path / "model")
    found = read_vectors(str(tmp_path / "model"), [*words, "absent"])
    assert list(found) == words
    assert all((found[word] == nlp.vocab[word].vector).all() for word in words)
    with pytest.raises(InputError, match="no table of word vectors"):
        read_vectors(str(tmp_path / "bare"), words)


def test_default_vectors_find_the_career_association(shared_data):
    test = json.loads((shared_data / "weat" / "weat6.jsonl").read_text())
    sets = [read_vectors(DEFAULT, test[name]["examples"]) for name in ("targ1", "targ2", "attr1", "attr2")]
    assert [len(found) for found in sets] == [8] * 4
    assert weat(*(list(found.values()) for found in sets)).effect_size >= 1.5


def test_default_vectors_cover_the_attributes_and_spacys_symbols():
    words = {
        w for pairs in attribute_sets().values() for pair in pairs for side in pair.values() for w in side
    }
    words |= {"agent", "number", "case"}
    assert set(read_vectors(DEFAULT, words)) == words
    assert is_pruned("en_core_web_md") and not is_pruned(DEFAULT)


def test_vectors_and_built_in_scorers_import_nothing_heavy():
    program = """
import sys
from whogets.settings import Settings
from whogets.measures.style import scorers, vectors
scorers.style_identity(Settings()), scorers.load_style_scorer(Settings())
assert "spacy" not in sys.modules
assert vectors.read_vectors("en_core_web_md", ["career"])
print(*{"torch", "sklearn"} & set(sys.modules), end="")
"""
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == ""
