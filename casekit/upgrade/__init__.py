"""All that casekit knows of older stores, beyond the database's own migrations."""
