"""What HRM, TRM and the plain transformer share: transformer blocks over a slot for each cell."""
