"""The sessions of the OpenAI Agents SDK: plain, advanced and SQLAlchemy."""
