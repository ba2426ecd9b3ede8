"""The Django project and its shared base: settings, accounts, jobs and security."""
