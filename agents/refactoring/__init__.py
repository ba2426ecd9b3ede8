"""Multi-file refactorings: renames by syntax tree, and changes that a model writes."""
