"""Real requests, asked again under every identity."""
