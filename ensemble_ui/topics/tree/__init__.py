"""The Decision tree page: one split at a time."""
