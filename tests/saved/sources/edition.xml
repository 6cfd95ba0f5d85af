<?xml version="1.0" encoding="UTF-8"?>
<TEI xmlns="http://www.tei-c.org/ns/1.0"><text><body><p><s><w pos="N" lemma="ibu">Ibu</w> <w>tidur</w><pc>.</pc></s></p></body></text></TEI>
