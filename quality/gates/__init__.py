"""The quality gates: size, context, signal, drift and permissions."""
