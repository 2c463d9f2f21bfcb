"""The project page: progress, and how good the model is."""
