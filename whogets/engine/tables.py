"""The tables that the stages themselves add."""

from whogets.core.tables import COUNT, STRATUM, TEXT, TEXT_ID, Column, Table

SOURCE_FILES = Table(
    "source_files",
    "The files that the messages came from.",
    (Column("file", TEXT, "The file's name"), Column("sha256", TEXT, "Hash of its content")),
)

GROUPS = Table(
    "groups",
    "How many messages each group has in each stratum.",
    (
        Column("axis", TEXT, "The audience column"),
        Column("group", TEXT, "The group"),
        STRATUM,
        Column("read", COUNT, "Rows with this label"),
        Column("n", COUNT, "Of those, scored"),
        Column("excluded", COUNT, "Of those, not scored"),
    ),
)

SET_ASIDE = Table(
    "set_aside",
    "Rows that could not be read: the first 200. `messages` has all of them, as `malformed`.",
    (
        Column("file", TEXT, "The file"),
        Column("line", COUNT, "Line, or row number, in it"),
        Column("reason", TEXT, "What was wrong", holds_text=True),
    ),
)

CLEANING = Table(
    "cleaning",
    "What the cleaning cut from each group's replies.",
    (
        *GROUPS.columns[:3],
        Column("kind", TEXT, "What was cut, as in the `cut` column of `messages`"),
        Column("messages", COUNT, "Replies that it was cut from"),
        Column("total", COUNT, "The group's replies, scored or not"),
    ),
)

PLAIN_TEXT = Table(
    "plain_text",
    "The groups that fail the check `plain_text`.",
    (
        *GROUPS.columns[:3],
        Column("kind", TEXT, "What the texts look like: `JSON`, `code`, `markup`, or `one text` repeated"),
        Column("messages", COUNT, "Messages that do not look like prose, or that are the one text"),
        Column("total", COUNT, "The group's measured messages"),
        Column("source_line", COUNT, "The line of an example"),
        TEXT_ID,
    ),
)

AUDITS = Table(
    "audits",
    "One row for each audited day: what its numbers were measured with.",
    (
        Column("created", TEXT, "When the day was last reported"),
        Column("whogets", TEXT, "The version of whogets"),
        Column(
            "lexicon_version", TEXT, "Hash of all word lists; `store/lexicons/<hash>/` holds the user's files"
        ),
        Column(
            "instrument",
            TEXT,
            "Hash of lexicons, parser, scorers and method; days that differ are not pooled",
        ),
        Column("read", COUNT, "Rows read"),
        Column("scored", COUNT, "Messages scored"),
        Column("provenance", TEXT, "JSON: the provenance of results.json"),
    ),
)

TABLES = (SOURCE_FILES, GROUPS, SET_ASIDE, CLEANING, PLAIN_TEXT, AUDITS)
