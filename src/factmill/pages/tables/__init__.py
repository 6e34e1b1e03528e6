"""A page's tables as a browser lays them out, with the roles of their cells."""
