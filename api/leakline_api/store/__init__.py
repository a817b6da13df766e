"""What the service keeps in Postgres. The caller owns the transaction."""
