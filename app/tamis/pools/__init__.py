"""A project’s items: import, export and the reserved slices."""
