stackc: 1
name: app
base: nvidia/cuda:13.0.2-devel-ubuntu24.04@sha256:aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa
components:
  torch: 2.13.0
pip:
- server==1.0
- absent
