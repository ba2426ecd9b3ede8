"""Builds the parts of a prompt: rules, memory, the code map, code and the ticket."""
