"""How likely each label is to be wrong, and which class would be right. It orders rows, and measures nothing."""
