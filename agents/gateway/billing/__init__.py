"""Prices, budgets, credits and reservations for model calls."""
