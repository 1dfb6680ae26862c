"""Built-in criteria, one package per family."""
