"""Formality and emotion scorers."""
