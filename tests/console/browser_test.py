"""The console in headless Chromium. With SCREENSHOTS set to a folder, it leaves pictures there.

The modules run in one process, since a browser and a calibrated daemon take seconds to start.
Name a class or a test to run it alone: browser_test.py Casework
"""

import unittest

from tests.console.access import Access  # noqa: F401
from tests.console.casework import Casework  # noqa: F401
from tests.console.fixture import stack
from tests.console.gallery import Gallery  # noqa: F401
from tests.console.pictures import Pictures  # noqa: F401

with stack:
    unittest.main()
