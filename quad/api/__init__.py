"""The base of the REST API: authentication, the response envelope and job endpoints."""
