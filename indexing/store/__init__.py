"""Stores and loads the search index: blobs, commits and embeddings."""
