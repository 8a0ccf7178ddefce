"""Word lists: the built-in ones and users' own."""
