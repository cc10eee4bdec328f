"""One module for each format, with a `read`. `registry.FORMATS` lists them."""
