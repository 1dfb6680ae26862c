"""Planning, scheduling and running jobs."""
