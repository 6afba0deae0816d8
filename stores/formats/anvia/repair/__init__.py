"""How a repair changes Anvia's messages, and the SQL that writes it back."""
