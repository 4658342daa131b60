"""Networks, their training and their export. Only this package needs torch."""
