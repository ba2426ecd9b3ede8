from shop.shipping import shipping_cost


def test_a_small_order_pays_the_flat_rate():
    assert shipping_cost(1000) == 499


def test_a_large_order_ships_free():
    assert shipping_cost(8000) == 0


def test_an_empty_order_costs_nothing():
    assert shipping_cost(0) == 0
