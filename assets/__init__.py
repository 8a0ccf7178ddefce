"""The pipeline as Dagster assets. In the order of the flow:

lexicons.py      lexicons
sources.py       each pulled source -> intake -> deliveries, or source_files
generations.py   prompts -> generations
messages.py      messages
features.py      parsed_messages -> lexicon_scores, style_scores; measure_scores
metrics.py       metric_tables -> amplification, fix, alerts
replays.py       messages -> replay
reports.py       report
history.py       report -> history -> incidents

Each asset runs stages of the library (whogets.stages), which skip whatever is up to date.
"""
