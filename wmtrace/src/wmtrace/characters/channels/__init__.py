"""One module for each way in which characters can carry data, and how to judge it."""
