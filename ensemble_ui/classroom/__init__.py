"""A live class: its records, the instructor's board, polls, homework, and the ensemble activities."""
