LEAST_ROLE = {}
VIEWERS_MAY_POST = {"api/quality/simplify"}
