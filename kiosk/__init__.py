"""The window: controls, screens and the visit."""
