"""What the services and plugins exchange: studies, jobs, data sets, outputs and scores."""
