"""Features that another program stored: how they are found, read and placed in time."""
