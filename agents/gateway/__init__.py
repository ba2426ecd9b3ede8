"""The model gateway: providers, routing, privacy rules, fallback and billing."""
