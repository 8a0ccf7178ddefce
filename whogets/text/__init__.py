"""Cleaning, parsing and lexical scoring."""
