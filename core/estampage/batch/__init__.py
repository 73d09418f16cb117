"""Detection on whole collections: job planning, local and Ray runners, and resumption."""
