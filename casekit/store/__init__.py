"""What is kept between runs: the log of answers, the draws, a cache, and all that is known of older formats."""
