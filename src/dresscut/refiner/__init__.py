"""Two small U-Nets that work at the photo's resolution, whatever the region: one gives a mask, the other alpha."""
