"""Plain frozen values in, distributions out. Knows dice and the editions, and no rule by name."""
