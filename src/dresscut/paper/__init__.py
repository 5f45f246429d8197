"""The method of "Classification-driven Active Contour for Dress Segmentation" (Yang et al., VISAPP 2016)."""
