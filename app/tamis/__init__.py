"""Tamis: label text with active learning."""
