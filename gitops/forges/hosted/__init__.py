"""What every forge with an API has in common."""
