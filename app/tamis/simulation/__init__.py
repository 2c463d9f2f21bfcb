"""Replays a labelled file through the live loop, with the label column as the annotator."""
