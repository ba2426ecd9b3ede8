from django.dispatch import Signal

# job, question. Sent in the transaction that pauses the job.
question_asked = Signal()
