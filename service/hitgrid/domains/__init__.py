"""The index: uniform grids of domains that say which objects are worth an exact test."""
