"""A finding of guessability as a block."""

from whogets.report.story import Giveaway as Giveaway
