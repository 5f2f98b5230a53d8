"""Studies through the API, on both kinds of storage."""
