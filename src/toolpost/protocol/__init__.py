"""Wire and content types, errors, and what each revision has. No I/O."""
