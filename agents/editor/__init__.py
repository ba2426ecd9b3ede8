"""The in-browser code editor: its page, endpoints, search, console and actions."""
