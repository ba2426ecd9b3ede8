"""Each extractor takes a `Codebase` and gives facts."""
