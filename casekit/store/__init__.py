"""What is kept between runs: the database, its migrations, draws and splits."""
