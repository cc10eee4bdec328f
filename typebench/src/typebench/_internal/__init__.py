"""Programs that typebench runs, and nothing imports."""
