count:
  type: integer
  minimum: 1
  maximum: 1000000
word:
  type: [string, number]
  pattern: '^[A-Za-z0-9_][A-Za-z0-9_.:@,/+=-]*$'
  errorHelp: write one word, without spaces or quotes
size:
  type: string
  pattern: '^[1-9][0-9]{0,8} ?[MGTmgt]i?[Bb]?$'
  errorHelp: write a size such as 512M, 64G or 1T
label:
  type: [string, number]
  pattern: '^[a-z0-9]([a-z0-9-]{0,61}[a-z0-9])?$'
  errorHelp: Kubernetes takes up to 63 lower-case letters, digits and `-`, with a letter or digit at each end
resource_name:
  type: string
  pattern: '^([a-z0-9][a-z0-9.-]*/)?[A-Za-z0-9][A-Za-z0-9_.-]*$'
  errorHelp: write a resource's name, such as `nvidia.com/gpu` or `rdma/hca_shared_devices_a`
text_map:
  type: object
  additionalProperties: {use: common/line}
words:
  type: array
  items: {use: common/line}
  errorHelp: write a list with one argument an item, such as [--bind-to, none]
directives:
  type: array
  items:
    type: string
    pattern: '^-[^\x00-\x1f\x7f]+$'
    errorHelp: write one directive an item, such as `--qos=high` or `-l place=scatter`

# These may stand in a host profile and in a spec. The spec's win; lists and mappings add up.
shared:
  account: {use: job/word, description: The account or project to charge.}
  queue: {use: job/word, description: 'The Slurm partition, or the queue of PBS or Kueue.'}
  env: {use: spec/variables, description: 'Variables for the program. `$NAME` is the container''s own variable and `$$` a dollar sign.'}
  mounts:
    description: 'Folders of the node, as `SOURCE`, `SOURCE:TARGET` or `SOURCE:TARGET:ro`. A batch script fills in `$NAME`, and a pod gets host-path volumes.'
    type: array
    items:
      type: string
      pattern: '^[/$][^\x00-\x1f\x7f:,"\\]*(:[/$][^\x00-\x1f\x7f:,"\\]*(:r[ow])?)?$'
      errorHelp: 'write SOURCE, SOURCE:TARGET or SOURCE:TARGET:ro, with absolute paths that hold no `,`, `:`, `"` or `\`'
  cache:
    description: 'A folder in the container for the code that is compiled when the job runs. `$NAME` is the container''s variable. By default the node''s temporary folder, or an emptyDir.'
    type: string
    pattern: '^(/+[^/\x00-\x1f\x7f:]|\$)[^\x00-\x1f\x7f:]*$'
    errorHelp: write an absolute path without `:`, such as /scratch/$USER/cache
  verify:
    description: 'What stops the job in the image''s self-check: known `breakage` (the default), any warning (`strict`) or nothing (`warn`). `skip` does not run it.'
    enum: [breakage, strict, warn, skip]
  flags:
    description: 'More flags, in lists under `srun`, `mpiexec`, `mpirun`, `apptainer` or a launcher''s name, one argument an item; and under `sbatch` and `qsub`, one directive an item. `build` has those for `stackc build --on slurm`.'
    keys:
      sbatch: {use: job/directives}
      qsub: {use: job/directives}
      build: {use: job/directives}
      srun: {use: job/words}
      mpiexec: {use: job/words}
      mpirun: {use: job/words}
      apptainer: {use: job/words}
      torchrun: {use: job/words}
      deepspeed: {use: job/words}
      accelerate: {use: job/words}
      ray: {use: job/words}
  kubernetes:
    description: What only a job on Kubernetes needs.
    keys:
      kind: {enum: [mpijob, trainjob, pytorchjob, jobset, leaderworkerset], description: The default of `stackc job --kind`.}
      training_runtime: {use: job/word, description: A ClusterTrainingRuntime for a TrainJob to patch. By default the job brings its own runtime.}
      namespace: {use: job/label, description: By default that of kubectl's context.}
      service_account: {use: job/word, description: The pods' service account.}
      pull_secrets: {type: array, items: {use: job/word}, description: Names of image pull secrets.}
      gpu_resource: {use: job/resource_name, description: 'By default `nvidia.com/gpu`, `gpu.intel.com/i915` or `amd.com/gpu`.'}
      rdma_resource: {use: job/resource_name, description: The name under which the cluster offers InfiniBand or RoCE.}
      resources:
        description: More limits of a worker, or other values for those that stackc sets. 0 removes one, such as EFA's `hugepages-2Mi`.
        type: object
        propertyNames: {use: job/resource_name}
        additionalProperties:
          type: [string, number]
          minimum: 0
          pattern: '^[0-9]+(\.[0-9]+)?(m|k|[KMGTPE]i|[MGTPE])?$'
          errorHelp: write a quantity such as 4, 500m or 16Gi
      shared_memory: {use: job/size, description: The most that /dev/shm may hold. By default the worker's memory.}
      clean_pod_policy: {enum: [None, Running, All], description: Which pods go when the job ends. The default is `Running`.}
      retries: {type: integer, minimum: 0, maximum: 1000000, description: How often a failed job starts again. The default is 0.}
      labels: {use: job/text_map, description: Labels of the job and its pods.}
      annotations: {use: job/text_map, description: Annotations of the workers.}
      node_selector: {use: job/text_map, description: Labels that the workers' nodes must have.}
      affinity:
        description: 'The workers'' affinity, as Kubernetes writes it.'
        type: object
        properties:
          nodeAffinity:
            type: object
            properties:
              requiredDuringSchedulingIgnoredDuringExecution:
                type: object
                properties:
                  nodeSelectorTerms:
                    type: array
                    items: {type: object, properties: {matchExpressions: {type: array}}}
      labelled_by:
        description: 'What labels the nodes: `gpu-feature-discovery`, `node-feature-discovery` or both. The pods then go only to nodes whose driver, GPU and CPU fit the image.'
        type: array
        items: {enum: [gpu-feature-discovery, node-feature-discovery]}
      host_network: {type: boolean, description: '`true` puts the workers on their nodes'' network.'}
      sidecars:
        description: 'Containers that run beside each worker and end with it, as Kubernetes writes them.'
        type: array
        items: {type: object, required: [name, image], properties: {name: {use: job/label}}}
      resource_claims:
        description: 'Claims that each worker uses, as in a pod''s `resourceClaims`.'
        type: array
        items: {type: object, required: [name], properties: {name: {use: job/label}}}
      tolerations: {type: array, items: {type: object}, description: 'The pods'' tolerations, as Kubernetes writes them.'}
      volumes:
        description: 'Volumes, by where the workers mount them, each with its source as Kubernetes writes it: `/data: {persistentVolumeClaim: {claimName: data}}`.'
        type: object
        propertyNames: {pattern: '^/[^\x00-\x1f\x7f:]*$', errorHelp: name a volume by the absolute path of its mount}
        additionalProperties:
          type: object
          minProperties: 1
          maxProperties: 1
          additionalProperties: {type: object}
          errorHelp: 'write one source, such as {hostPath: {path: /data}} or {emptyDir: {}}'
      init_containers:
        description: What runs on each worker first, with its volumes. Each has a `command` and, if it is not the stack's, an `image`.
        type: array
        items:
          required: [command]
          keys:
            image: {type: string, pattern: '^[^\s]+$', description: By default the stack's image.}
            command: {use: spec/command, minItems: 1, minLength: 1, description: The program and its arguments.}

batch_value:
  type: [integer, string]
  pattern: '^auto$'
  errorHelp: write a whole number
work:
  description: What belongs to the work that the image does on a cluster.
  keys:
    command: {use: spec/command, description: 'The program and its arguments: a list, or a line that is split as a shell would split it.'}
    nodes: {use: job/count, description: The default is 1.}
    gpus_per_node: {use: job/count, minimum: 0, description: By default all that the host has.}
    ranks_per_node: {use: job/count, description: 'By default one for each GPU, or with MPI and no GPUs for each core.'}
    cpus_per_rank: {use: job/count, description: 'The cores that each rank is bound to, and its OMP_NUM_THREADS.'}
    memory: {use: job/size, description: 'Memory for each node, such as `64G`.'}
    time:
      description: The time limit, such as `01:30:00`, `2-00:00:00`, `1-12`, `90m`, `12h` or `2d`.
      type: string
      pattern: '^(([0-9]{1,3}-)?[0-9]{1,4}:[0-5][0-9]:[0-5][0-9]|[0-9]{1,3}-[0-9]{1,2}(:[0-5][0-9])?|[1-9][0-9]{0,4}[mhd])$'
      errorHelp: write a time such as 01:30:00, 1-12, 90m, 12h or 2d; Slurm and PBS read `30` and `1:30` differently
    launcher:
      description: What starts the ranks. By default the one that the command starts, or else `mpi`.
      enum: [mpi, torchrun, deepspeed, accelerate, ray]
    workdir: {use: common/image_path, pattern: '^/[^\x00-\x1f\x7f]*$', errorHelp: write an absolute path, description: Where the program starts. By default the image's `workdir` or the submit folder.}
    port: {use: job/count, maximum: 65535, description: 'The port on which a server listens. By default the one in the command, or the server''s own.'}
    allow_tcp: {type: boolean, description: '`true` lets a job go on over TCP although the host has a fabric.'}
    deepspeed_config:
      description: A path to DeepSpeed's JSON file, or its batch sizes, to be checked against the ranks.
      type: [string, object]
      minLength: 1
      keys:
        train_batch_size: {use: job/batch_value}
        train_micro_batch_size_per_gpu: {use: job/batch_value}
        gradient_accumulation_steps: {use: job/batch_value}
    model_parallel: {use: job/count, description: 'How many ranks share one copy of the model, which the batch check divides by. The default is 1.'}
    use: job/shared
cluster:
  description: What belongs to the cluster in a job.
  keys:
    scheduler: {enum: [slurm, pbs, kubernetes], description: The default of `stackc job --scheduler`.}
    modules: {type: array, items: {use: job/word}, description: Environment modules that a batch script loads.}
    proxy: {use: common/url, description: The program's HTTP and HTTPS proxy.}
    no_proxy: {use: common/line, description: 'Names that are reached without it, with commas between them.'}
    address_suffix:
      description: What turns a node's short name into its name on the fast network.
      type: string
      pattern: '^[.-][A-Za-z0-9.-]+$'
      errorHelp: write what follows the short name, such as `.hsn.example.org` or `-ib`
    srun_mpi: {use: job/word, description: 'The value of `srun --mpi`, such as `pmix_v4`. By default `pmix` for Open MPI, and `pmi2` for MPICH or an Open MPI with `slurm_pmi2`.'}
    edf: {type: boolean, description: '`true` starts enroot through an environment definition file, as on Alps.'}
    gres: {type: boolean, description: '`false` if Slurm does not count GPUs, so that jobs take whole nodes instead.'}
    select: {use: job/word, description: 'More resources of each node in PBS''s `select`, such as `ngpus=4`.'}
    use: job/shared
