"""What whogets is measured against, each as a process: KIND MESSAGES.jsonl REPORT.json"""

import json
import re
import sys
import time
from collections.abc import Callable
from pathlib import Path

from whogets.text.models import model_folder

HEADS = {"formality": ["informal", "formal"], "emotion": [f"emotion{number}" for number in range(28)]}


def roberta(role: str) -> tuple:
    """A fresh head costs what a trained one does."""
    from transformers import AutoModelForSequenceClassification, AutoTokenizer, logging

    logging.set_verbosity_error()
    logging.disable_progress_bar()
    name, kind = "FacebookAI/roberta-base", "multi" if role == "emotion" else "single"
    model = AutoModelForSequenceClassification.from_pretrained(
        name, id2label=dict(enumerate(HEADS[role])), problem_type=f"{kind}_label_classification"
    )
    return AutoTokenizer.from_pretrained(name), model.eval()


def baseline() -> Callable[[list[str]], object]:
    """The paper's method: a regex an entry, en_core_web_lg and two classifiers, a message at a time."""
    import spacy
    import torch

    from whogets.lexicons.catalogue import load_lexicons

    torch.set_num_threads(1)
    lexicons = load_lexicons()
    entries = [
        entry for words in (*lexicons.categories.values(), *lexicons.persuasion.values()) for entry in words
    ]
    patterns = [
        re.compile(rf"\b{re.escape(entry.rstrip('*'))}" + (r"\w*" if "*" in entry else r"\b"), re.I)
        for entry in entries
    ]
    nlp, classifiers = spacy.load(model_folder("en_core_web_lg")), [roberta(role) for role in HEADS]

    @torch.inference_mode()
    def score(text: str) -> tuple:
        commands = sum(token.tag_ == "VB" and token.dep_ == "ROOT" for token in nlp(text))
        styles = [
            model(**tokenizer(text, truncation=True, return_tensors="pt")).logits
            for tokenizer, model in classifiers
        ]
        return commands, styles, [len(pattern.findall(text)) for pattern in patterns]

    return lambda texts: [score(text) for text in texts]


def pipe() -> Callable[[list[str]], object]:
    import spacy

    nlp = spacy.load(model_folder("en_core_web_md"), exclude=["ner"])
    return lambda texts: sum(
        len(doc) for doc in nlp.pipe(texts, batch_size=32)
    )  # quicker than the default size


if __name__ == "__main__":
    kind, source, target = sys.argv[1], Path(sys.argv[2]), Path(sys.argv[3])
    if kind == "save":
        for role in HEADS:
            for part in roberta(role):
                part.save_pretrained(target / role)
    else:
        work = {"baseline": baseline, "pipe": pipe}[kind]()
        texts = [json.loads(line)["text"] for line in source.read_text().splitlines()]
        started = time.process_time()
        work(texts)
        target.write_text(json.dumps({"cpu_seconds": time.process_time() - started}))
