"""Training the default method's network. This is the only part of dresscut that needs torch."""
