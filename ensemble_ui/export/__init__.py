"""Exports: offline HTML pages, Python scripts, CSV metrics, animations and notebook players."""
