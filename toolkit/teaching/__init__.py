"""What the notebooks need: their lessons, class copies and export."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach(__name__, ["lessons"])
