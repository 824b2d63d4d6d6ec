"""The Voting and stacking page: why a vote helps, ways to combine models, and the meta-learner."""
