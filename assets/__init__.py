"""Dagster assets and checks; the work itself is in whogets.stages."""
