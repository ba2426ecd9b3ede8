"""The base of the web interface: middleware, page helpers, the server and account pages."""
