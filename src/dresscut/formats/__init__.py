"""A result in the formats that other tools read. Each module holds one format's converters, and writes no file."""
