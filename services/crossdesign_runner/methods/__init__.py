"""Built-in methods, as ``<task>/<plugin>`` packages."""
