"""Durable background work. The database owns its state."""
