"""Icons, and generated worse versions of them, for the icon-appeal model. Needs no PyTorch."""
