"""The table of the measures that have a scorer of their own."""

from whogets.core.tables import NUMBER, TEXT, Column, Table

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
    "Each message's value of each compared metric that is not of tone. View `message_scores` adds those.",
    (
        Column("message_id", TEXT, "The message"),
        Column("metric", TEXT, "As in `findings`"),
        Column("value", NUMBER, "The value; 1 for yes and 0 for no"),
    ),
)

TABLES = (MEASURE_SCORES, COMPARED_VALUES)
