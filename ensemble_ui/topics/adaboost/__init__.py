"""The AdaBoost page: one round at a time."""
