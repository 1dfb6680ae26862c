"""Report sections that belong to one task."""
