"""What is known of the labels: votes, floors, the panel's and people's rates, and the headline."""
