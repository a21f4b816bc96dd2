from shop.coupons import percent_off

SHIPPING = 490
FREE_SHIPPING_FROM = 5000


class CheckoutError(Exception):
    """Its message is shown to the customer."""


def total(prices, coupon=None):
    if not prices:
        raise CheckoutError("Your basket is empty.")
    amount = sum(prices)
    if coupon:
        amount -= amount * percent_off(coupon) // 100
    return amount if amount > FREE_SHIPPING_FROM else amount + SHIPPING
