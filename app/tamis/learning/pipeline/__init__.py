"""The steps that the papers' recipes put around a strategy, as pure functions."""
