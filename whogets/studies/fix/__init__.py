"""`whogets fix`: which part of a system prompt carries a gap, and the smallest change that closes it."""
