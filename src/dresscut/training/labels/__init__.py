"""Model-made labels for photos that come with less than a label map."""
