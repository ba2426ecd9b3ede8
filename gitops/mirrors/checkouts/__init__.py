"""What `git clone --recurse-submodules` would give, for any tree."""

from gitops.mirrors.checkouts.writer import Checkout, Omission, check_out

__all__ = ["Checkout", "Omission", "check_out"]
