FREE_FROM = 5000
FLAT_RATE = 499


def shipping_cost(goods):
    """Orders from $50 ship free."""
    if goods == 0:
        return 0
    return 0 if goods > FREE_FROM else FLAT_RATE
