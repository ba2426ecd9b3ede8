"""Template filters for other apps' pages."""
