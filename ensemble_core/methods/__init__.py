"""The ensemble methods, one module each, and their shared base classes and helpers."""
