"""How much choice a model had at each token, judged from the text and never from the key."""
