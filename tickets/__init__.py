"""The ticket tracker: the board, comments, history and imports."""
