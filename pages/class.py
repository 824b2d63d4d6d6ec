"""This page depends on the class's state, so the browser renders all of it. See classroom/screen.py."""
