"""Who may open each page, an area to a module, for tests/test_every_url.py."""
