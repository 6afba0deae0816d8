"""What a store holds, independent of the adapter that wrote it."""
