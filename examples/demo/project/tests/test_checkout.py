import unittest

from shop.checkout import CheckoutError, total


class CheckoutTest(unittest.TestCase):
    def test_a_small_order_pays_shipping(self):
        self.assertEqual(total([1000, 500]), 1990)

    def test_a_coupon_lowers_the_price(self):
        self.assertEqual(total([8000], "WINTER25"), 6000)

    def test_an_empty_basket_is_refused(self):
        with self.assertRaises(CheckoutError):
            total([])
