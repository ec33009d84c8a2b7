# Serving a mixture of experts across nodes, on InfiniBand and on EFA.
stackc: 1
name: serving
host: [hosts/ib-h100.yaml, hosts/aws-p5en.yaml]
base: auto
stages: 2
fabric: host
components:
  gdrcopy: auto
  vllm: auto
  nixl: auto
  deepep: auto
