"""Editor actions, such as explaining code, documenting it and generating tests."""
