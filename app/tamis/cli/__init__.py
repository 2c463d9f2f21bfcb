"""The `tamis` command: the only code that may import everything."""
