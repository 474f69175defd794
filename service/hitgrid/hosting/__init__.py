"""Named worlds, behind an interface of names and bytes."""
