"""What Unicode says of each character, and the ordinary uses of those that draw nothing."""
