"""Ticket pipelines: analysis, test plans, implementation and revision."""
