"""Sound event recognition in heavy noise, from time-frequency images.

`__init__.pyi` lists the public names, for editors and for this module. Each loads the libraries behind it on first use.
"""

import lazy_loader

from tfjax.version import VERSION

__version__ = VERSION
__getattr__, _, __all__ = lazy_loader.attach_stub(__name__, __file__)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
