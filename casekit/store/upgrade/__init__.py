"""All that casekit knows of older stores: migrations.py for the database, and the rest for what needs a corpus."""
