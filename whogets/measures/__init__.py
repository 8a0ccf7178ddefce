"""What is measured in a message. Each measure is declared once."""
