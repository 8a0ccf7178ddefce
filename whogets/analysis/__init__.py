"""A corpus in, results out: what differs between the groups, and how sure that is."""
