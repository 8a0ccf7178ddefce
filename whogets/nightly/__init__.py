"""Daily audits of production logs."""
