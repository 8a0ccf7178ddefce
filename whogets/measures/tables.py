"""The table of the measures that have a scorer of their own."""

from dataclasses import replace

from whogets.core.tables import COUNT, NUMBER, TEXT, Column, Table

MEASURE_SCORES = Table(
    "measure_scores",
    "One row for each value that a measure gave a message. A message that it left out has no row.",
    (
        Column("message_id", TEXT, "The message"),
        Column("measure", TEXT, "The measure's name"),
        Column("metric", TEXT, "That name, or `name:label`; null where the message has none of its labels"),
        Column("value", NUMBER, "The value; 1 for yes, and for a category's label"),
    ),
)

COMPARED_VALUES = Table(
    "compared_values",
    "Each message's value of each compared metric but tone and length. View `message_scores` adds those.",
    (
        Column("message_id", TEXT, "The message"),
        Column("metric", TEXT, "As in `findings`"),
        Column("value", NUMBER, "The value; 1 for yes and 0 for no"),
    ),
)

TONE_SAMPLE = Table(
    "tone_sample",
    "Each scored message of a day whose tone was measured on a sample. A day measured whole has no rows.",
    (
        Column("message_id", TEXT, "The message"),
        Column("weight", NUMBER, "How many messages its tone stands for; 0 if it is not in the sample"),
        Column("drawn_with", COUNT, "The same number for the messages of a match cell that was drawn as one"),
    ),
)
FIRST_SAMPLE = replace(
    TONE_SAMPLE,
    name="first_sample",
    description="`tone_sample` as first drawn, before any undecided finding was measured on more.",
)

TABLES = (MEASURE_SCORES, COMPARED_VALUES, TONE_SAMPLE, FIRST_SAMPLE)
