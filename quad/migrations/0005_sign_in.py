import django.db.models.deletion
from django.conf import settings
from django.db import migrations, models

import quad.encryption


class Migration(migrations.Migration):
    dependencies = [
        ("quad", "0004_token_limits"),
    ]

    operations = [
        migrations.CreateModel(
            name="IdentityProvider",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "name",
                    models.CharField(
                        help_text="The button reads “Sign in with” and this name.", max_length=40, unique=True
                    ),
                ),
                ("slug", models.SlugField(default="sso", unique=True, verbose_name="short name")),
                (
                    "issuer",
                    models.CharField(
                        help_text="The provider's address, such as https://id.example.com/realms/staff.",
                        max_length=500,
                        unique=True,
                    ),
                ),
                ("client_id", models.CharField(max_length=500, verbose_name="client ID")),
                (
                    "client_secret",
                    quad.encryption.SecretField(blank=True, default=quad.encryption.Secret, editable=False),
                ),
            ],
            options={
                "ordering": ["name"],
            },
        ),
        migrations.AddField(
            model_name="organization",
            name="requires_second_factor",
            field=models.BooleanField(db_default=False, default=False, editable=False),
        ),
        migrations.AlterField(
            model_name="organization",
            name="slug",
            field=models.SlugField(
                help_text="For addresses and commands. It cannot be changed.", unique=True, verbose_name="short name"
            ),
        ),
        migrations.AlterField(
            model_name="user",
            name="is_active",
            field=models.BooleanField(
                default=True,
                help_text="Without this, they cannot sign in, and their API tokens do not work.",
                verbose_name="active",
            ),
        ),
        migrations.AlterField(
            model_name="user",
            name="is_superuser",
            field=models.BooleanField(
                default=False,
                help_text="Runs this QUAD, and can see and change every organization.",
                verbose_name="operator",
            ),
        ),
        migrations.AddField(
            model_name="organization",
            name="required_provider",
            field=models.ForeignKey(
                editable=False,
                null=True,
                on_delete=django.db.models.deletion.PROTECT,
                related_name="requiring_organizations",
                to="quad.identityprovider",
            ),
        ),
        migrations.CreateModel(
            name="Identity",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("issuer", models.CharField(max_length=500)),
                ("subject", models.CharField(max_length=255)),
                ("email", models.CharField(blank=True, max_length=254)),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                (
                    "user",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="identities",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
            ],
            options={
                "verbose_name_plural": "identities",
                "constraints": [
                    models.UniqueConstraint(fields=("issuer", "subject"), name="one_person_per_identity"),
                    models.UniqueConstraint(fields=("user", "issuer"), name="one_identity_per_issuer"),
                ],
            },
        ),
    ]
