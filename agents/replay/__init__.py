"""Has models redo merged commits, and judges them by those commits' tests."""
