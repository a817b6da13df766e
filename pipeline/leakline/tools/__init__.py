"""Outside programs: installing them, and the one runner that starts them."""
