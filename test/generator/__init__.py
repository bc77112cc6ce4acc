"""Random tables, queries and settings, for comparing the extension with the server."""
