"""The stages of a day, from its rows to its report."""
