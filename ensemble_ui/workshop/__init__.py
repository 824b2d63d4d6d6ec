"""Lessons with checked exercises. A lesson is a TOML file; docs/lessons.md gives the format."""
