from django.dispatch import Signal

# job, question. Sent in the transaction that pauses the job.
question_asked = Signal()

# job. Sent in the transaction that stores its result.
job_done = Signal()

# job, message. Sent in the transaction that ends the job.
job_failed = Signal()
