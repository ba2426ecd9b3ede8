from dataclasses import dataclass, field

from shop.shipping import shipping_cost
from shop.tax import tax_on


@dataclass(frozen=True)
class Item:
    name: str
    cents: int
    quantity: int = 1


@dataclass
class Cart:
    items: list[Item] = field(default_factory=list)

    def add(self, name, cents, quantity=1):
        self.items.append(Item(name, cents, quantity))

    def subtotal(self):
        return sum(item.cents * item.quantity for item in self.items)

    def total(self):
        goods = self.subtotal()
        return goods + tax_on(goods) + shipping_cost(goods)
