"""Who may open each page, and what a proper request to it is: an area to a module, for tests/test_every_url.py.

MIN_ROLE      the names of the routes that each role opens up
POSTING_NEEDS   the role for sending a form, where it is above the role for seeing it
more_things()   makes the objects for URL parameters that are new
REQUESTS        for a route that an empty request does not satisfy: its fields, and any URL parameters to replace.
                Either a dict, or a function of the `Scene` that sets the stage and returns one.
"""
