"""The checks that packages make of each other's C APIs on import, read from the constants on both sides."""
