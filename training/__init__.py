"""Trains the style scorers that ship in whogets/style/data."""
