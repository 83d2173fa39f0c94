"""The dashboard's page, made by `render`.

It is drawn in Python, as SVG. Its script only chooses what is in view, so the file and the served page are the same.
"""
