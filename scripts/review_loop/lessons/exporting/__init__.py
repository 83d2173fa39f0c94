"""`lessons export`: a plan of what each file should hold, which is then written or compared."""
