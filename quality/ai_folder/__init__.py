"""Reads, scaffolds and checks the .ai/ folder, a repository's memory for coding tools."""
