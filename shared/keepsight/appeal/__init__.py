"""How much people like an icon, after the Iconoscope study."""
