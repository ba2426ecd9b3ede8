"""Single sign-on and two-factor authentication.

django-allauth speaks OpenID Connect, and keeps and checks the codes. None of its pages is mounted: with its sign-up and
its password reset, they would be ways round QUAD's invitations.
"""
