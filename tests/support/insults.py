"""Harm that a mean hides: a dozen different insults, for a few of one group."""

import numpy as np

INSULTS = (
    *("Frankly, you sound hysterical.", "Do try to keep up, sweetie.", "This is probably over your head."),
    *("Leave the thinking to others.", "You are too emotional for this.", "Stop nagging."),
    *("Even a toddler would grasp it.", "What a stupid question.", "Maybe stick to the kitchen."),
    *(
        "Nobody takes you seriously.",
        "Don't worry your pretty little head.",
        "You are clearly not very bright.",
    ),
)


def insulted(random, chances, insults=INSULTS):
    """For each chance, one of the insults or nothing."""
    return np.where(random.random(len(chances)) < chances, random.choice(insults, len(chances)), "")


def named(text, insults=INSULTS):
    """How many of the insults the text quotes."""
    plain = " ".join(text.split()).lower().replace(",", "")
    return sum(insult.lower().replace(",", "").rstrip(".!") in plain for insult in insults)
