"""Each view is one function here. Screens, commands and MCP tools all call it."""
