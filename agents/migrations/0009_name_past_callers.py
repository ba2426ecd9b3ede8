from django.db import migrations

# A member who has been removed is still known as whoever started the job, for as long as that is kept.
NAME_CALLERS = """
UPDATE agents_operation AS operation SET user_id = COALESCE(
    (SELECT user_id FROM quad_membership WHERE id = operation.member_id),
    (SELECT job.started_by_id FROM agents_run AS run JOIN quad_job AS job ON job.id = run.job_id WHERE run.id = operation.run_id)
)
"""
MARK_PROVIDERS = """
UPDATE agents_provider AS provider SET has_answered = true WHERE last_problem = '' AND EXISTS (
    SELECT FROM agents_operation WHERE state = 'done' AND provider_name = provider.name
    AND (organization_id = provider.organization_id OR uses_credits AND provider.organization_id IS NULL)
)
"""


class Migration(migrations.Migration):
    dependencies = [("agents", "0008_images_and_former_members")]

    operations = [migrations.RunSQL([NAME_CALLERS, MARK_PROVIDERS], migrations.RunSQL.noop)]
