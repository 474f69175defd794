"""Worlds stored in PostgreSQL, which many machines can share. Needs the `cluster` extra."""
