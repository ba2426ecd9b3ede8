"""Code search and context selection: services, jobs and pages."""
