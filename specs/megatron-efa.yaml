# Megatron-LM on AWS P5 with EFA, run by enroot. EFA, NCCL and the plugin are those of the machine image.
stackc: 1
name: megatron-efa
host: hosts/aws-p5.yaml
base: nvcr.io/nvidia/pytorch:23.05-py3
sqsh: /fsx/megatron-lm.sqsh
components:
  efa: host
  nccl: {version: host, method: source}
  aws_ofi_nccl: host
  sshd: auto
pip: [transformers==4.21.0]
env:
  OMPI_MCA_hwloc_base_binding_policy: none
  OMPI_MCA_rmaps_base_mapping_policy: slot
  CUDA_DEVICE_MAX_CONNECTIONS: 1
workdir: /workspace/Megatron-LM
steps:
  - git: {url: "https://github.com/NVIDIA/Megatron-LM.git", ref: "23.06", to: /workspace/Megatron-LM}
  # Else only the first node would compile the data helpers, in a container that the others do not share.
  - run: make -C megatron/data
job:
  nodes: 2
  time: 4h
  launcher: torchrun
  # Under CUDA 12.1 this release does not compile its fused softmax for the H100.
  command: >-
    pretrain_gpt.py --no-masked-softmax-fusion --fp16
    --num-layers 24 --hidden-size 1024 --num-attention-heads 16
    --seq-length 1024 --max-position-embeddings 1024
    --micro-batch-size 4 --lr 0.00015 --train-iters 1000
    --data-path /fsx/gpt2/corpus_text_document --data-impl mmap
    --vocab-file /fsx/gpt2/gpt2-vocab.json --merge-file /fsx/gpt2/gpt2-merges.txt
