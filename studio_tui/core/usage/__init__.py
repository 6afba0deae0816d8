"""What responses used: for one conversation, and summed over whole stores."""
