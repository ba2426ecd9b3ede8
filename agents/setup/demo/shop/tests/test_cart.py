from shop.cart import Cart


def test_the_subtotal_counts_quantities():
    cart = Cart()
    cart.add("Mug", 1200, quantity=2)
    assert cart.subtotal() == 2400


def test_the_total_adds_tax_and_shipping():
    cart = Cart()
    cart.add("Mug", 1200)
    assert cart.total() == 1200 + 120 + 499
