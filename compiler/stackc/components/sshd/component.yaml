title: OpenSSH
summary: An ssh server and client for launchers such as the MPI operator, with no key in the image.
order: 95
provides: [ssh-server]
row: none
recognise: {packages: openssh-server|ssh}
route: system
files: {name: 'sbin/sshd', unversioned: true}
options:
  port: {type: integer, minimum: 1, maximum: 65535, description: 'For the server, and for logins to peers. By default 2222, or 22 without a server.'}
  user:
    description: Who runs the server and logs in; created if missing. By default the spec's `user`, or root.
    type: string
    pattern: '^[a-z_][a-z0-9_-]{0,31}$'
    errorHelp: write a user's name in lower case, such as `mpiuser`
  uid: {type: integer, minimum: 1, maximum: 2147483647, description: The number of a user other than root. By default 1000.}
  keep_alive: {type: integer, minimum: 0, maximum: 86400, description: Seconds between keep-alive messages; 0 sends none. By default 30.}
  server: {type: boolean, description: '`false` installs and configures only the client.'}
  check_host_keys: {type: boolean, description: '`true` checks the host keys of peers too.'}
  peers:
    description: Patterns of more hosts that are a job's peers, such as `gpu*`. An MPIJob's pods always are.
    type: array
    items: {type: string, pattern: '^[A-Za-z0-9*?][A-Za-z0-9*?._:-]*$', errorHelp: 'write one name or address an item, with `*` and `?` as wildcards'}
sources:
  - https://github.com/kubeflow/mpi-operator/tree/v0.8.0/build/base
