"""The long-running scheduler of a deployment."""
