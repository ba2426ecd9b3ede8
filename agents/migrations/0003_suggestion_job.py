import django.db.models.deletion
from django.db import migrations, models

COPY_FROM_RUNS = """
UPDATE agents_suggestion SET
    job_id = run.job_id,
    covered_ticket_ids = run.pins -> 'covers',
    fix_loop = jsonb_strip_nulls(jsonb_build_object(
        'attempts', run.pins -> 'attempts', 'flags_between_attempts', run.pins -> 'flags_between_attempts'
    ))
FROM agents_run AS run WHERE run.id = agents_suggestion.run_id;
SET CONSTRAINTS ALL IMMEDIATE;
"""


class Migration(migrations.Migration):
    """A suggestion moves to `quality`, which may not refer to a run, so it takes what it needs of one."""

    dependencies = [("agents", "0002_append_only_ledger"), ("quad", "0002_extensions")]

    operations = [
        migrations.AddField(
            "suggestion",
            "job",
            models.ForeignKey(
                null=True, on_delete=django.db.models.deletion.SET_NULL, related_name="suggestions", to="quad.job"
            ),
        ),
        migrations.AddField("suggestion", "covered_ticket_ids", models.JSONField(null=True)),
        migrations.AddField("suggestion", "fix_loop", models.JSONField(default=dict)),
        migrations.RunSQL(COPY_FROM_RUNS),
        migrations.RemoveField("suggestion", "run"),
    ]
