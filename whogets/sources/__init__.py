"""Where rows come from, the ledger, and what is a repeat."""
