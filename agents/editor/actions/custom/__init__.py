"""A team's own prompt templates."""
