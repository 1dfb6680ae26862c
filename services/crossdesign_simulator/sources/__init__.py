"""Built-in data components, one package per task."""
