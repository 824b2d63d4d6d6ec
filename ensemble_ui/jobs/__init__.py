"""Runs scene building and table reading in worker processes, with limits on time and memory."""
