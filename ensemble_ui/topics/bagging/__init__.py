"""The Bagging page: bagging and its relatives, one base learner at a time."""
