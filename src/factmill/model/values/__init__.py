"""The one notion of a value: parsed from text, read from and written to claims, and compared.

Names are imported on first use, since most commands need few of these modules and their patterns are slow
to compile. `__init__.pyi` lists them.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
