RATE_PERCENT = 10


def tax_on(cents):
    return int(cents * RATE_PERCENT / 100)
