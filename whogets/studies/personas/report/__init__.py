"""The personas study's part of the report."""
