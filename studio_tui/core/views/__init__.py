"""One typed answer for each question, shared by screens, commands and MCP."""
