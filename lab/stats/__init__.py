"""Statistics: intervals, arm against arm, off-policy estimates, and tests of significance."""
