"""The expected IoU of an outline."""
