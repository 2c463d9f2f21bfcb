"""Asking for rounds, and keeping the models and queues that they produce."""
