"""Limits on input. Each is far above real use; docs/inputs.md states them."""

BATCH_ROWS = 20_000
MAX_LINE_CHARACTERS = 64_000_000  # also of one CSV cell and one JSON value
MAX_NESTING = 200
# What is past these is counted as unread.
MAX_CALLS, MAX_VALUES = 1_000, 500  # of one message
MAX_ARGUMENT_CHARACTERS, MAX_VALUE_DEPTH = 100_000, 12
MAX_COLUMNS = 5_000
MAX_GROUPS = 100
# A compressed file may expand to the allowance plus so many times its own size.
EXPANSION_ALLOWANCE = 100_000_000
MAX_EXPANSION = 200
MAX_WORKBOOK_BYTES = 2_000_000_000
