"""Sample projects. Their texts and labels are model-written, and back no figure."""
