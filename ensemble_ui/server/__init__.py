"""The HTTP routes. Only the entry points import this package."""
