"""Real requests, asked again under every identity."""

SOURCE = {"source": "replay"}  # in the stratum of a nightly replay's findings, and of none of its logs'
