import uuid
from typing import Any, ClassVar, Self

from django.contrib.auth.base_user import AbstractBaseUser, BaseUserManager
from django.core.validators import RegexValidator
from django.db import models
from django.urls import reverse
from django.utils import timezone
from django.utils.functional import cached_property

from quad.core.errors import Forbidden
from quad.encryption import SecretField


class Role(models.TextChoices):
    """Each role may do all that the ones before it may."""

    VIEWER = "viewer"
    DEVELOPER = "developer"
    MAINTAINER = "maintainer"
    ADMIN = "admin"


class UserManager(BaseUserManager["User"]):
    def get_by_natural_key(self, username: str | None) -> "User":
        return self.get(email=User.normalize_username(username or ""))


class User(AbstractBaseUser):
    email = models.EmailField(unique=True)
    name = models.CharField(max_length=100, blank=True)
    is_active = models.BooleanField(
        "active", default=True, help_text="Without this, they cannot sign in, and their API tokens do not work."
    )
    is_superuser = models.BooleanField(
        "operator", default=False, help_text="Runs this QUAD, and can see and change every organization."
    )

    objects: ClassVar[UserManager] = UserManager()
    USERNAME_FIELD = EMAIL_FIELD = "email"

    def __str__(self) -> str:
        return self.name or self.email

    @classmethod
    def normalize_username(cls, username: Any) -> Any:
        return super().normalize_username(username).strip().lower()

    @property
    def initials(self) -> str:
        return "".join(word[0] for word in str(self).split()[:2]).upper()

    @property
    def is_claimed(self) -> bool:
        """`quad configure` makes accounts that wait for their person. One who uses single sign-on has no password."""
        return self.has_usable_password() or self.last_login is not None or self.identities.exists()

    @cached_property
    def is_staff(self) -> bool:
        return self.is_superuser or self.memberships.filter(role=Role.ADMIN).exists()

    # Roles replace Django's permissions; these are for the admin pages of other packages.
    def has_perm(self, perm: str, obj: object = None) -> bool:
        return self.is_active and self.is_superuser

    def has_module_perms(self, app_label: str) -> bool:
        return self.is_active and self.is_superuser


class IdentityProvider(models.Model):
    """An OpenID Connect provider. The operator sets it up, for the whole instance."""

    name = models.CharField(max_length=40, unique=True, help_text="The button reads “Sign in with” and this name.")
    slug = models.SlugField("short name", unique=True, default="sso")
    issuer = models.CharField(
        max_length=500, unique=True, help_text="The provider's address, such as https://id.example.com/realms/staff."
    )
    client_id = models.CharField("client ID", max_length=500)
    client_secret = SecretField()

    class Meta:
        ordering = ["name"]

    def __str__(self) -> str:
        return self.name


class Identity(models.Model):
    """An account at an issuer. It has no key to the provider's row, whose address can be edited to mean another."""

    user = models.ForeignKey(User, models.CASCADE, related_name="identities")
    issuer = models.CharField(max_length=500)
    subject = models.CharField(max_length=255)
    email = models.CharField(max_length=254, blank=True)  # Only to show which account it is.
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        verbose_name_plural = "identities"
        constraints = [
            models.UniqueConstraint(fields=["issuer", "subject"], name="one_person_per_identity"),
            models.UniqueConstraint(fields=["user", "issuer"], name="one_identity_per_issuer"),
        ]

    def __str__(self) -> str:
        return self.email or self.subject


class Organization(models.Model):
    slug = models.SlugField("short name", unique=True, help_text="For addresses and commands. It cannot be changed.")
    name = models.CharField(max_length=100)
    required_provider = models.ForeignKey(
        IdentityProvider, models.PROTECT, null=True, editable=False, related_name="requiring_organizations"
    )
    requires_second_factor = models.BooleanField(default=False, db_default=False, editable=False)
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        ordering = ["name"]

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return reverse("tickets:board", args=[self.slug])


validate_project_key = RegexValidator(
    r"\A[A-Z][A-Z0-9]{0,9}\Z", "Use up to ten capital letters and digits, starting with a letter, such as SHOP."
)


class Project(models.Model):
    organization = models.ForeignKey(Organization, models.CASCADE, related_name="projects")
    key = models.CharField(max_length=10, validators=[validate_project_key], help_text="The ticket prefix.")
    name = models.CharField(max_length=100, blank=True)
    last_ticket_number = models.PositiveIntegerField(default=0, editable=False)

    class Meta:
        ordering = ["key"]
        constraints = [models.UniqueConstraint(fields=["organization", "key"], name="one_project_per_key")]

    def __str__(self) -> str:
        return self.key


class Membership(models.Model):
    """A person acting in one organization. Services take it as their `actor`."""

    organization = models.ForeignKey(Organization, models.CASCADE, related_name="memberships")
    user = models.ForeignKey(User, models.CASCADE, related_name="memberships")
    role = models.CharField(max_length=12, choices=Role, default=Role.DEVELOPER)
    wants_email = models.BooleanField(default=True, editable=False)
    created_at = models.DateTimeField(auto_now_add=True)

    is_read_only = False  # Not stored: true while the person acts through a read-only token, and so as a viewer.

    class Meta:
        verbose_name = "member"
        constraints = [models.UniqueConstraint(fields=["organization", "user"], name="one_membership_per_person")]

    def __str__(self) -> str:
        return str(self.user)

    def has_role(self, need: str) -> bool:
        return Role.values.index(Role.VIEWER if self.is_read_only else self.role) >= Role.values.index(need)

    def require(self, need: Role) -> None:
        if self.has_role(need):
            return
        if self.is_read_only:
            raise Forbidden(
                "This token is read-only, so it cannot change anything or use a model. "
                "Create one that can under Settings, API tokens.",
                code="read_only_token",
            )
        raise Forbidden(f"This needs the {need} role, and yours is {self.role}. An admin can change that.")

    @property
    def is_developer(self) -> bool:
        return self.has_role(Role.DEVELOPER)

    @property
    def is_maintainer(self) -> bool:
        return self.has_role(Role.MAINTAINER)

    @property
    def is_admin(self) -> bool:
        return self.has_role(Role.ADMIN)


class AccessLinkQuerySet(models.QuerySet["AccessLink"]):
    def live(self) -> Self:
        """A link is only as good as the admin who made it."""
        by_an_admin = models.Q(created_by__role=Role.ADMIN, created_by__user__is_active=True)
        return self.filter(models.Q(created_by=None) | by_an_admin, expires_at__gt=timezone.now())


class AccessLink(models.Model):
    """A link that works once. Only its hash is kept."""

    class Kind(models.TextChoices):
        SETUP = "setup"
        INVITATION = "invitation"
        RESET = "reset"

    kind = models.CharField(max_length=12, choices=Kind)
    token_hash = models.CharField(max_length=64, unique=True)
    email = models.EmailField(blank=True)
    organization = models.ForeignKey(Organization, models.CASCADE, null=True, related_name="access_links")
    role = models.CharField(max_length=12, choices=Role, blank=True)
    # Empty when the operator's command line made the link.
    created_by = models.ForeignKey(Membership, models.CASCADE, null=True, related_name="+")
    expires_at = models.DateTimeField()

    objects = AccessLinkQuerySet.as_manager()

    def __str__(self) -> str:
        return f"{self.kind} link for {self.email}"


class ApiTokenQuerySet(models.QuerySet["ApiToken"]):
    def live(self) -> Self:
        return self.exclude(expires_at__lte=timezone.now())


class ApiToken(models.Model):
    """The record behind a signed token. Deleting it revokes the token."""

    id = models.UUIDField(primary_key=True, default=uuid.uuid4)
    member = models.ForeignKey(Membership, models.CASCADE, related_name="tokens")
    name = models.CharField(max_length=100)
    created_at = models.DateTimeField(auto_now_add=True)
    expires_at = models.DateTimeField("expires", null=True, blank=True)
    is_read_only = models.BooleanField("read-only", default=False, db_default=False)
    # An agent with a shell can read its own token, and the API would let it approve its own work.
    is_mcp_only = models.BooleanField("MCP only", default=False, db_default=False)
    last_used_minute = models.DateTimeField(null=True, editable=False)
    calls_that_minute = models.PositiveIntegerField(default=0, editable=False)

    objects = ApiTokenQuerySet.as_manager()

    class Meta:
        verbose_name = "API token"
        ordering = ["-created_at"]

    def __str__(self) -> str:
        return self.name

    @property
    def has_expired(self) -> bool:
        return self.expires_at is not None and self.expires_at <= timezone.now()
