"""Ways to train a model. `table.py` lists them."""
