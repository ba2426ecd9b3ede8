"""From the text of a reply to a structured diff. Nothing here sees the repository."""
