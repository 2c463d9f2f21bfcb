"""Rules that pick the next items. `table.py` lists them."""
