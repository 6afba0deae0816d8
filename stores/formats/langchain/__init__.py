"""LangChain's messages, and the history tables that LangChain and n8n keep them in."""
