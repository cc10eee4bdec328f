"""The proof of work: errors are planted, and each checker must report them."""
