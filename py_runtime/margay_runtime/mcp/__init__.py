"""A client for MCP servers over Streamable HTTP."""
