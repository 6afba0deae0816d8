"""What the tests share: stores in every layout, and a throwaway PostgreSQL."""
