"""The ways in: command line, HTTP API and web pages."""
