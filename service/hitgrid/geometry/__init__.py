"""Exact tests on single shapes and on pairs of them. Nothing here knows of ids or domains."""
