"""Static checks of a change: syntax, secrets, dangerous code and imports."""
