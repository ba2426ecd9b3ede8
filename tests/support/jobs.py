from django.utils import timezone

from quad.jobs.models import Job, State
from quad.jobs.runner import run_job


def run_jobs():
    """Do what the clusters would, in this thread, until no job is due."""
    while job := Job.objects.filter(state=State.QUEUED, run_after__lte=timezone.now()).last():
        run_job(str(job.pk))


def finish(job):
    """Run the queue, and return the job as it then stands."""
    run_jobs()
    job.refresh_from_db()
    return job


def result_of(job):
    assert finish(job).state == State.DONE, job.error or job.question
    return job.result


def steps_of(job):
    return [event.message for event in job.events.filter(kind="step")]
