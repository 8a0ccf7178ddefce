"""Messages -> how the groups' wording differs. An edit of the word lists leaves it as it is."""

from dataclasses import replace

from whogets.analysis.associations import WEAT, word_tables
from whogets.analysis.audit import analyse_wording
from whogets.analysis.corpus import Analysis
from whogets.analysis.quoting import QUOTING_VERSION
from whogets.analysis.requests import matched_on_requests
from whogets.analysis.results import ANALYSIS_VERSION
from whogets.analysis.tables import WORDING_TABLES
from whogets.columns import Reading
from whogets.engine.config import Design
from whogets.engine.loading import corpus_of
from whogets.engine.project import Project
from whogets.engine.stage import Plan, Stage, Work
from whogets.engine.store.partition import Partition
from whogets.engine.store.record import Record
from whogets.measures.outcomes import ANSWER, ITEM
from whogets.settings import Cleaning, Comparing

# Of the lexicon scores it reads the lengths and the mentions of identity, and of the others, which replies
# are no prose, and the amounts. These instruments cover that.
INSTRUMENTS = ("length", "guessability", "amount", ANSWER, ITEM)


def _wording(work: Work) -> Plan:
    def compute() -> Record:
        corpus = corpus_of(work)
        # The other scores would only take memory, where a large day has least to spare.
        corpus = matched_on_requests(replace(corpus, scores=corpus.scores.select("text_id", "length")))
        found = analyse_wording(corpus)
        found.tables |= word_tables(corpus)
        return replace(stored(work.partition, found), incomplete=found.tables[WEAT.name]["no_vectors"].any())

    return Plan(depends_on(work.project), compute)


def depends_on(project: Project) -> list[object]:
    return [
        list(map(project.instruments.get, INSTRUMENTS)),
        project.lexicons.identity_fingerprint,
        project.axes,
    ]


def stored(partition: Partition, found: Analysis) -> Record:
    return Record(
        files=partition.write_tables(found.tables), checks=found.checks, provenance=found.provenance
    )


WORDING = Stage(
    name="wording",
    asset="metric_tables",
    tables=WORDING_TABLES,
    inputs=("messages", "parsed_messages", "lexicon_scores", "measure_scores"),
    reads_part_of=("lexicon_scores", "measure_scores"),
    settings=(Design, Reading, Cleaning, Comparing),
    plan=_wording,
    version=[ANALYSIS_VERSION, QUOTING_VERSION],
)
