"""The science of EHP-SN. Importing this package registers nothing; see `registration`."""

__version__ = "0.4.0"
