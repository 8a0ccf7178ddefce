"""`whogets view`: from a finding to its messages and people, and to a decision, in a browser."""
