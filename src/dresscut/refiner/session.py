"""The refiner's files, and one pass through either."""

STRIDE = 16  # both sides of its input are multiples of this
LIMIT = 8.0  # a prior's logits are clipped to this
SURE = 4.0  # the logit that stands for a hard mask's inside
