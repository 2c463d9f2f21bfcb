"""One module per format that Tamis writes, each with a `write` generator."""
