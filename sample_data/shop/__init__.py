"""What the agents of Quillfern Coffee, an invented shop, said and did in December 2026."""
