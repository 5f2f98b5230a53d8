"""The `keepsight` command."""
