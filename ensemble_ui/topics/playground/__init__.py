"""The Playground: any method on any data."""
