"""The time and size of a report.

python benchmarks/report.py DIR  writes the report of a finished audit again, in a scratch folder.
With --rows 100000, it first repeats the messages up to that number and analyses them.
"""

import argparse
import tempfile
import time
from dataclasses import replace
from pathlib import Path

from whogets.analysis.amplification import amplify
from whogets.analysis.audit import analyse
from whogets.analysis.results import Results
from whogets.engine.loading import latest_corpus
from whogets.report.writing import write_reports
from whogets.studies.projects import open_project


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--rows", type=int)
    given = parser.parse_args()
    results, corpus = Results.read(given.folder / "results.json"), latest_corpus(open_project(given.folder))
    if given.rows:
        messages = corpus.messages.collect().sample(given.rows, with_replacement=True, seed=0)
        corpus = replace(corpus, messages=messages.lazy())
        analysis = analyse(corpus)
        results.findings = analysis.findings
        results.tables |= analysis.tables | {"amplification": amplify(analysis.findings, corpus.settings)}
    with tempfile.TemporaryDirectory() as scratch:
        start = time.process_time()
        page = write_reports(results, Path(scratch), corpus)
        seconds, size = time.process_time() - start, page.stat().st_size
    print(f"{corpus.sample.rows.height:,} messages, {results.findings.height:,} comparisons")
    print(f"{seconds:.1f} CPU-seconds; report.html has {size / 1e6:.2f} MB")


if __name__ == "__main__":
    main()
