"""What the services of a deployment share: settings, Redis, the Celery executor and worker, and study records."""
