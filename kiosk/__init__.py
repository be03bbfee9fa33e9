"""The window: controls, screens, the visit and the study file."""
