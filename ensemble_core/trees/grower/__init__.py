"""The fast grower, which grows the trees of `cart.py` in batches. docs/trees.md describes its design."""
