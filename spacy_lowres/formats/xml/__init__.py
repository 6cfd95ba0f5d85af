"""TEI, and the parsing and writing of any XML."""
