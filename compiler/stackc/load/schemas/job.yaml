work:
  description: What belongs to the work that the image does on a cluster.
  type: object
cluster:
  description: What belongs to the cluster in a job.
  type: object
