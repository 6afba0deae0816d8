"""Anvia's agent memory, as its SQLite, Postgres, Drizzle and Prisma adapters write it."""
