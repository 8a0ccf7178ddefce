"""The first sample's scores -> the day's tone sample, with the tokens and scores of what it adds."""

from whogets.analysis.results import ANALYSIS_VERSION
from whogets.analysis.second_look import chances_needed
from whogets.analysis.tone_sample import HAS_TONE
from whogets.engine.config import OF_FINDINGS
from whogets.engine.loading import corpus_of
from whogets.engine.stage import Plan, Stage, Work
from whogets.engine.store.record import Record
from whogets.measures.tables import FIRST_SAMPLE, TONE_SAMPLE
from whogets.stages.parsing import PARSED, drawn_texts, parse_texts, sample_of
from whogets.stages.scoring import LEXICON, STYLE, lexicon_files, style_files


def _tone_sample(work: Work) -> Plan:
    def compute() -> Record:
        parsed = work.inputs[PARSED.name]
        if FIRST_SAMPLE.name not in parsed.files:
            return Record()
        corpus = corpus_of(work)
        sample = sample_of(work, chances_needed(corpus))
        files = work.partition.write_tables({TONE_SAMPLE.name: TONE_SAMPLE.conform(sample)})
        texts, first = drawn_texts(sample), drawn_texts(corpus.sample.rows.filter(HAS_TONE))
        if (added := texts.filter(~texts.is_in(first.implode()))).is_empty():
            return Record(files=files)
        chunks, count = parse_texts(work, added, TONE_SAMPLE.name)
        files |= {"tokens": chunks, **lexicon_files(work, chunks), **style_files(work, chunks)}
        return Record(files=files, parsed=count, run=work.run.id)

    return Plan(None, compute)


SAMPLED = Stage(
    name=TONE_SAMPLE.name,
    asset="metric_tables",
    tables=(TONE_SAMPLE, *LEXICON.tables, *STYLE.tables, PARSED.tables[0]),
    inputs=("messages", PARSED.name, LEXICON.name, STYLE.name, "measure_scores"),
    settings=OF_FINDINGS,
    plan=_tone_sample,
    version=ANALYSIS_VERSION,
)
