"""Assignments, answers, and the labels that they resolve to."""
