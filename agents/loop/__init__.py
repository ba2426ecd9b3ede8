"""The agent loop: tool calls, applying edits, and fixing failed tests."""
