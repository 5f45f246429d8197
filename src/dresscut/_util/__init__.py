"""Files, tables, boxes and numbers: small pieces that know nothing of garments."""
