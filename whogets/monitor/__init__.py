"""A nightly project over time: days, history, incidents, mending, retention and erasure."""
