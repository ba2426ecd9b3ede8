"""The one module that imports litellm. Only workers import it, because that takes seconds."""
