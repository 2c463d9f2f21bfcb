"""The parts of the quick classifier."""
