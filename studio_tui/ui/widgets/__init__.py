"""The widgets that screens are built of. They read no store themselves."""
