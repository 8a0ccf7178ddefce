"""Calling models and keeping their answers."""
