"""Reads the records that other labelling tools export."""
