"""The comparison engine and the tests around it."""
