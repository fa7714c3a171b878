"""Bloxorz I (POJ 3322): a box rolls over a floor."""
