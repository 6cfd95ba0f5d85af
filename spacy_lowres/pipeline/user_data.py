"""The keys under which we keep things in `doc.user_data`. They are part of users' DocBins."""

# The true value of each cell, and who set it: see `cells.py`.
CELLS = "lowres_cells"
# In the place of a probability, for a cell that we did not predict.
GIVEN = -1.0
# The rest of a sentence that was read from a file: comments, other lines and other columns.
RECORD = "lowres_record"
# The text ids and the character offsets of the tokens that the cells and the record describe.
TOKENS = "lowres_tokens"
