from shop.tax import tax_on


def test_tax_is_ten_percent():
    assert tax_on(2000) == 200


def test_less_than_half_a_cent_is_dropped():
    assert tax_on(1004) == 100
