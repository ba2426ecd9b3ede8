"""Code analysis with no language model: the search index, the code map and renames."""
