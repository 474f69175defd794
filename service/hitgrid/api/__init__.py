"""HTTP in and out. Worlds are reached only through a `Host`."""
