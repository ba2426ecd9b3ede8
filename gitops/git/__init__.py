"""Low-level git: commands, trees, merges, attributes and LFS pointers."""
