from django.db import migrations, models

COPY_KEYS = """
UPDATE agents_operation AS operation SET ticket_key = ticket.key
FROM tickets_ticket AS ticket WHERE ticket.id = operation.ticket_id
"""


class Migration(migrations.Migration):
    dependencies = [("agents", "0012_issue_requests")]

    operations = [
        migrations.AddField("operation", "ticket_key", models.CharField(blank=True, max_length=40)),
        migrations.RunSQL(COPY_KEYS, migrations.RunSQL.noop),
    ]
