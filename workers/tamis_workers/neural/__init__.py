"""All torch code."""
