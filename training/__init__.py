"""Trains the style scorers that ship in whogets/measures/style/data."""
