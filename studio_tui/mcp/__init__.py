"""The MCP servers, on stdio."""
