import factory
from factory.django import DjangoModelFactory

from gitops.models import Repository
from quad.models import Membership, Organization, Project, Role, User

PASSWORD = "correct horse battery"


class OrganizationFactory(DjangoModelFactory):
    class Meta:
        model = Organization

    slug = factory.Sequence("team-{}".format)
    name = factory.SelfAttribute("slug")


class UserFactory(DjangoModelFactory):
    class Meta:
        model = User

    email = factory.Sequence("person-{}@example.com".format)
    password = factory.django.Password(PASSWORD)


class MembershipFactory(DjangoModelFactory):
    class Meta:
        model = Membership

    organization = factory.SubFactory(OrganizationFactory)
    user = factory.SubFactory(UserFactory)
    role = Role.DEVELOPER


class ProjectFactory(DjangoModelFactory):
    class Meta:
        model = Project
        django_get_or_create = ["organization", "key"]

    organization = factory.SubFactory(OrganizationFactory)
    key = "SHOP"


class RepositoryFactory(DjangoModelFactory):
    class Meta:
        model = Repository

    organization = factory.SubFactory(OrganizationFactory)
    project = factory.SubFactory(ProjectFactory, organization=factory.SelfAttribute("..organization"))
    name = factory.Sequence("repository-{}".format)
    operator_approved = True
