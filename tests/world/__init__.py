"""`hitgrid.World`, in process: against the oracle, and by example."""
