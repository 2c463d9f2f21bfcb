"""People, their passwords, sessions, tokens and one-time links."""
