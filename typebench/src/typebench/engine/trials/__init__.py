"""One checker in a private copy of the project, run by command line or as a server."""
