"""Many files through one task: on every core or a cluster, into results that survive a kill."""
