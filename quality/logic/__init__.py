"""The condition simplifier. Pure: no Django, no model, no disk and no network."""
