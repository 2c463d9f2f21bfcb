"""One module per format that Tamis reads, each with a `read` context manager."""
