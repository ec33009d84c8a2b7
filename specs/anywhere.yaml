# The same three lines for NVIDIA's and AMD's GPUs, on Slingshot and on InfiniBand.
stackc: 1
name: anywhere
host: [hosts/gh200-slingshot.yaml, hosts/mi250x-slingshot.yaml, hosts/ib-mi300x.yaml]
base: auto
fabric: host
components: {openmpi: auto, nccl: auto, torch: auto}
