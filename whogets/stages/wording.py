"""Messages -> how the groups' wording differs. An edit of the word lists leaves it as it is."""

from dataclasses import replace

from whogets.analysis.associations import WEAT
from whogets.analysis.audit import analyse_wording
from whogets.analysis.results import ANALYSIS_VERSION
from whogets.analysis.tables import WORDING_TABLES
from whogets.columns import Reading
from whogets.engine.config import Design
from whogets.engine.loading import corpus_of
from whogets.engine.stage import Plan, Stage, Work
from whogets.engine.store.record import Record
from whogets.measures.outcomes import ANSWER, ITEM
from whogets.settings import Cleaning, Comparing


def _wording(work: Work) -> Plan:
    project = work.project

    def compute() -> Record:
        corpus = corpus_of(work)
        # The other scores would only take memory, where a large day has least to spare.
        found = analyse_wording(replace(corpus, scores=corpus.scores.select("text_id", "length")))
        files = work.partition.write_tables(found.tables)
        return Record(
            files=files, checks=found.checks, incomplete=found.tables[WEAT.name]["no_vectors"].any()
        )

    # Of the lexicon scores it reads the lengths and the mentions of identity, and of the others, which
    # replies are no prose, and the amounts. These instruments cover that.
    read = ("length", "guessability", "amount", ANSWER, ITEM)
    instruments = [project.instruments.get(name) for name in read]
    return Plan([instruments, project.lexicons.identity_fingerprint, project.axes], compute)


WORDING = Stage(
    name="wording",
    asset="metric_tables",
    tables=WORDING_TABLES,
    inputs=("messages", "parsed_messages", "lexicon_scores", "measure_scores"),
    reads_part_of=("lexicon_scores", "measure_scores"),
    settings=(Design, Reading, Cleaning, Comparing),
    plan=_wording,
    version=ANALYSIS_VERSION,
)
