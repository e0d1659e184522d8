# The module itself is generated from the headers when the wheel is built.
from typing import Any

ffi: Any
