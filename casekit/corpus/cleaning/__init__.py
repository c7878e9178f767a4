"""Taking out of texts what their writers did not say: quoted mail, shared lines and leaked labels."""
