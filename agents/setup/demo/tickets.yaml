# The sample tickets, and the replies that are played back for them. A model wrote the replies.
# Under `replies`, each conversation lists its turns in order. A mapping is sent as JSON.

- title: An order of exactly $50 is charged for shipping
  ticket_type: bug
  priority: high
  labels: [checkout]
  description: |
    The banner promises free shipping **from $50**, but a cart of exactly $50.00 is charged $4.99.

    `shipping_cost(5000)` in `shop/shipping.py` returns 499. It should return 0.
  replies:
    analyze:
      - analysis:
          complexity: simple
          estimated_hours: 0.5
          affected_layers: [service]
          suggested_files: [shop/shipping.py, tests/test_shipping.py]
          components: [shipping]
          decisions: []
          uncertainty: low
        context: {known: {domain: shop/shipping.py, task: ticket}, missing: []}
        subtasks: []
    test_plan:
      - flows:
          - {text: A customer fills a cart with exactly $50.00 and sees free shipping., budget_seconds: 1}
        criteria:
          - {kind: functional, text: Goods of exactly $50.00 ship free.}
          - {kind: functional, text: Goods of less than $50.00 still pay $4.99.}
        tests:
          - level: unit
            name: test_exactly_fifty_dollars_ships_free
            checks: 5000 cents cost nothing to ship, and 4999 cents cost 499.
            covers: [1, 2]
          - {level: unit, name: test_a_small_order_pays_the_flat_rate, checks: 1000 cents cost 499., covers: [2]}
    implement:
      - tool_calls:
          - name: run
            arguments:
              command: python -c 'from shop.shipping import shipping_cost as c; print(c(4999), c(5000), c(5001))'
      - tool_calls:
          - name: edit
            arguments:
              files:
                - path: shop/shipping.py
                  action: MODIFY
                  hunks:
                    - startLine: 9
                      endLine: 9
                      oldContent: "    return 0 if goods > FREE_FROM else FLAT_RATE"
                      newContent: "    return 0 if goods >= FREE_FROM else FLAT_RATE"
                - path: tests/test_shipping.py
                  action: MODIFY
                  hunks:
                    - startLine: 12
                      endLine: 12
                      oldContent: |
                        def test_an_empty_order_costs_nothing():
                      newContent: |
                        def test_exactly_fifty_dollars_ships_free():
                            assert shipping_cost(5000) == 0
                            assert shipping_cost(4999) == 499


                        def test_an_empty_order_costs_nothing():
      - tool_calls:
          - name: finish
            arguments:
              explanation: >-
                `shipping_cost` compared with `>`, so the threshold itself was charged. It now uses `>=`, and a new test
                pins both sides of the boundary.
              validation_steps: [Fill a cart with exactly $50.00 and check that shipping is free.]
              commit_message: "fix: ship orders of exactly $50 free"
              decisions:
                - text: The threshold itself ships free.
                  component: shipping
                  basis: context
                  source: shop/shipping.py
                  quote: Orders from $50 ship free.
                - text: The comparison changes, and the amount stays.
                  component: shipping
                  basis: context
                  source: ticket
                  quote: promises free shipping from $50
              confidence: {shipping: 0.98}
              drift: []

- title: Round tax to the nearest cent
  ticket_type: bug
  priority: medium
  labels: [tax]
  description: |
    Tax is always rounded down, so we collect too little. It must go to the nearest cent, and **half a cent rounds up**.

    | Goods | Tax now | Tax due |
    |---|---|---|
    | $10.09 | $1.00 | $1.01 |
    | $10.05 | $1.00 | $1.01 |
  replies:
    analyze:
      - analysis:
          complexity: simple
          estimated_hours: 1
          affected_layers: [service]
          suggested_files: [shop/tax.py, tests/test_tax.py]
          components: [tax]
          decisions: []
          uncertainty: low
        context: {known: {domain: shop/tax.py, task: ticket}, missing: []}
        subtasks: []
    test_plan:
      - flows:
          - {text: A customer buys goods for $10.05 and is charged $1.01 of tax., budget_seconds: 1}
        criteria:
          - {kind: functional, text: More than half a cent rounds up.}
          - {kind: functional, text: Exactly half a cent rounds up.}
          - {kind: functional, text: Less than half a cent rounds down.}
          - {kind: quality, text: A cart's total stays the sum of its goods and their tax and shipping.}
        tests:
          - {level: unit, name: test_more_than_half_a_cent_rounds_up, checks: 1009 cents carry 101., covers: [1]}
          - {level: unit, name: test_half_a_cent_rounds_up, checks: 1005 cents carry 101., covers: [2]}
          - {level: unit, name: test_less_than_half_a_cent_is_dropped, checks: 1004 cents carry 100., covers: [3]}
          - level: integration
            name: test_the_total_adds_tax_and_shipping
            checks: A mug at 1200 cents comes to 1819.
            covers: [4]
    implement:
      - tool_calls:
          - name: edit
            arguments:
              files:
                - path: shop/tax.py
                  action: MODIFY
                  hunks:
                    - startLine: 5
                      endLine: 5
                      oldContent: "    return int(cents * RATE_PERCENT / 100)"
                      newContent: "    return round(cents * RATE_PERCENT / 100)"
                - path: tests/test_tax.py
                  action: MODIFY
                  hunks:
                    - startLine: 9
                      endLine: 9
                      oldContent: "    assert tax_on(1004) == 100"
                      newContent: |2
                            assert tax_on(1004) == 100


                        def test_more_than_half_a_cent_rounds_up():
                            assert tax_on(1009) == 101


                        def test_half_a_cent_rounds_up():
                            assert tax_on(1005) == 101
          - name: finish
            arguments:
              explanation: "`tax_on` cut the fraction off with `int()`. It now rounds, and tests cover both rows of the ticket."
              validation_steps: [Check that goods of $10.05 carry $1.01 of tax.]
              commit_message: "fix: round tax to the nearest cent"
              decisions:
                - text: Tax is rounded, not cut off.
                  component: tax
                  basis: context
                  source: ticket
                  quote: It must go to the nearest cent
              confidence: {tax: 0.8}
              drift: []
      - tool_calls:
          - name: run
            arguments:
              command: python -c 'print(round(100.5), round(101.5))'
      - tool_calls:
          - name: edit
            arguments:
              files:
                - path: shop/tax.py
                  action: MODIFY
                  hunks:
                    - startLine: 5
                      endLine: 5
                      oldContent: "    return round(cents * RATE_PERCENT / 100)"
                      newContent: |2
                            # round() would send half a cent to the even side.
                            return (cents * RATE_PERCENT + 50) // 100
          - name: finish
            arguments:
              explanation: "`round()` took 100.5 to 100. Integer arithmetic now takes every half cent up."
              decisions:
                - text: Adding 50 before dividing takes a half upwards.
                  component: tax
                  basis: context
                  source: ticket
                  quote: half a cent rounds up
              confidence: {tax: 0.97}
              drift: []
              diagnosis:
                what_failed: An amount of exactly half a cent is rounded down instead of up.
                root_cause: Python's `round()` sends a half to the nearest even number, so 100.5 becomes 100.
                category: api_misuse
                missed_pattern: Round money in whole cents, by adding half the divisor before `//`. Do not use `round()` or floats.

- title: Discount codes
  ticket_type: story
  priority: medium
  labels: [checkout, marketing]
  description: |
    Marketing wants codes such as `WELCOME10` that take a percentage off the goods.

    - Codes live in the database, and are matched whatever their letter case.
    - An unknown code is an error that names it.
    - Tax and shipping follow the discounted amount.

    Analyse this one first, to see it split into subtasks.
  replies:
    analyze:
      - analysis:
          complexity: medium
          estimated_hours: 3
          affected_layers: [database, service]
          components: [database, discounts, cart]
          decisions: [Where letter case is ignored, How a fraction of a cent of discount is rounded]
          uncertainty: low
        context: {known: {domain: shop/cart.py, task: ticket}, missing: []}
        subtasks:
          - title: Add a table of discount codes
            description: Add a migration for `discount_codes (code, percent)`. Codes are unique whatever their case.
            layer: database
            suggested_files: [migrations/0003_discount_codes.sql, tests/test_database.py]
            order: 1
          - title: Look a discount code up
            description: Add `percent_for(database, code)`, which raises `UnknownCode` for a code that does not exist.
            layer: service
            suggested_files: [shop/discounts.py, tests/test_discounts.py]
            order: 2
          - title: Take the discount off the cart
            description: Give the cart a `discount_percent`, taken off the goods before tax and shipping.
            layer: service
            suggested_files: [shop/cart.py, tests/test_cart.py]
            order: 3
    test_plan:
      - flows:
          - {text: "A customer enters `welcome10`, and the total drops.", budget_seconds: 1}
          - {text: A customer mistypes a code and is told which one is unknown., budget_seconds: 1}
        criteria:
          - {kind: functional, text: A code matches whatever its letter case.}
          - {kind: functional, text: An unknown code is an error that names it.}
          - {kind: functional, text: Tax and shipping follow the discounted amount.}
          - {kind: quality, text: The database refuses two codes that differ only in case.}
          - {kind: performance, text: Looking a code up takes one indexed query.}
        tests:
          - {level: integration, name: test_a_code_matches_in_any_case, checks: welcome10 finds WELCOME10., covers: [1]}
          - {level: integration, name: test_an_unknown_code_is_named, checks: The error names SPRING., covers: [2]}
          - level: unit
            name: test_tax_and_shipping_follow_the_discount
            checks: 20% off $60 leaves $48, which is taxed and pays for shipping.
            covers: [3]
          - level: integration
            name: test_codes_are_unique_whatever_their_case
            checks: Inserting welcome10 beside WELCOME10 fails.
            covers: [4]
  subtasks:
    Add a table of discount codes:
      implement:
        - tool_calls:
            - {name: read, arguments: {path: shop/database.py}}
            - {name: read, arguments: {path: migrations}}
        - files:
            - path: migrations/0003_discount_codes.sql
              action: CREATE
              content: |
                CREATE TABLE discount_codes (
                    code TEXT PRIMARY KEY COLLATE NOCASE,
                    percent INTEGER NOT NULL CHECK (percent BETWEEN 1 AND 100)
                );
            - path: tests/test_database.py
              action: CREATE
              content: |
                import sqlite3

                import pytest

                from shop.database import connect


                def test_codes_are_unique_whatever_their_case():
                    database = connect()
                    database.execute("INSERT INTO discount_codes VALUES ('WELCOME10', 10)")
                    with pytest.raises(sqlite3.IntegrityError):
                        database.execute("INSERT INTO discount_codes VALUES ('welcome10', 20)")
          explanation: Migration 0003 adds `discount_codes`. Its key ignores letter case, so look-ups do too.
          validation_steps: [Open an existing database and check that it gains the table.]
          commit_message: "feat: add a table of discount codes"
          decisions:
            - text: The key ignores letter case, so no caller has to.
              component: database
              basis: context
              source: ticket
              quote: matched whatever their letter case
            - text: The table comes as a numbered SQL file.
              component: database
              basis: context
              source: shop/database.py
              quote: 'sorted(MIGRATIONS.glob("*.sql"))'
          confidence: {database: 0.93}
          drift: []
    Look a discount code up:
      implement:
        - files:
            - path: shop/discounts.py
              action: CREATE
              content: |
                class UnknownCode(LookupError):
                    pass


                def percent_for(database, code):
                    row = database.execute("SELECT percent FROM discount_codes WHERE code = ?", [code]).fetchone()
                    if row is None:
                        raise UnknownCode(f"There is no discount code {code}.")
                    return row[0]
            - path: tests/test_discounts.py
              action: CREATE
              content: |
                import pytest

                from shop.database import connect
                from shop.discounts import UnknownCode, percent_for


                def test_a_code_matches_in_any_case():
                    database = connect()
                    database.execute("INSERT INTO discount_codes VALUES ('WELCOME10', 10)")
                    assert percent_for(database, "welcome10") == 10


                def test_an_unknown_code_is_named():
                    with pytest.raises(UnknownCode, match="SPRING"):
                        percent_for(connect(), "SPRING")
          explanation: "`percent_for` reads a code's percentage, and raises `UnknownCode` with the code in its message."
          validation_steps: [Look up a code that does not exist and read the error.]
          commit_message: "feat: look discount codes up"
          decisions:
            - text: An unknown code raises an error with the code in its message.
              component: discounts
              basis: context
              source: ticket
              quote: An unknown code is an error that names it.
          confidence: {discounts: 0.95}
          drift: []
    Take the discount off the cart:
      implement:
        - files:
            - path: shop/cart.py
              action: MODIFY
              hunks:
                - startLine: 16
                  endLine: 16
                  oldContent: "    items: list[Item] = field(default_factory=list)"
                  newContent: |2
                        items: list[Item] = field(default_factory=list)
                        discount_percent: int = 0
                - startLine: 24
                  endLine: 25
                  oldContent: |2
                        def total(self):
                            goods = self.subtotal()
                  newContent: |2
                        def discount(self):
                            return self.subtotal() * self.discount_percent // 100

                        def total(self):
                            goods = self.subtotal() - self.discount()
            - path: tests/test_cart.py
              action: MODIFY
              hunks:
                - startLine: 13
                  endLine: 13
                  oldContent: "    assert cart.total() == 1200 + 120 + 499"
                  newContent: |2
                        assert cart.total() == 1200 + 120 + 499


                    def test_tax_and_shipping_follow_the_discount():
                        cart = Cart(discount_percent=20)
                        cart.add("Teapot", 6000)
                        assert cart.total() == 4800 + 480 + 499
          explanation: The cart takes `discount_percent` off the goods first, so a discount can end free shipping.
          validation_steps: [Apply 20% to a $60 cart and check that shipping is charged.]
          commit_message: "feat: take discounts off the cart"
          decisions:
            - text: The discount comes off before tax and shipping.
              component: cart
              basis: context
              source: ticket
              quote: Tax and shipping follow the discounted amount.
            - text: A fraction of a cent of discount is dropped.
              component: cart
              basis: assumption
          confidence: {cart: 0.85}
          drift: []
