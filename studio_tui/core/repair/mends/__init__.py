"""What is done about each fault, a file for each subject. `registry.py` lists them."""
