"""This page depends on the student's progress, so the browser renders all of it. See workshop/screen.py."""
