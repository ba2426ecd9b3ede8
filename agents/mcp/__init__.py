"""The MCP server: QUAD's tools for other coding agents. Only `server` imports the SDK."""
