"""The Django admin site, scoped to each user's organizations."""
