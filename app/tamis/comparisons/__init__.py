"""Comparing strategies on an uploaded file, as jobs."""
