"""Working together: review, gold items, and how each person is doing."""
