"""One file a measure. Each defines MEASURE, or several as MEASURES, and is found by being here."""
