"""From a structured diff to new bytes. Nothing here knows which form the reply took."""
