"""A small OpenStack API: one project, held in memory."""
