"""Names and stored formats that every other layer shares."""
