"""What hair, a hand or a bag hides of a garment: found, outlined, and painted in the garment's own cloth."""
