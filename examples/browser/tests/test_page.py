import re
import unittest
from pathlib import Path

SITE = Path(__file__).parents[1] / "site"


class PageTest(unittest.TestCase):
    def test_the_page_has_each_element_that_the_script_uses(self):
        used = re.findall(r'getElementById\("(\w+)"\)', (SITE / "basket.js").read_text())
        self.assertTrue(used)
        for name in used:
            self.assertIn(f'id="{name}"', (SITE / "index.html").read_text())
