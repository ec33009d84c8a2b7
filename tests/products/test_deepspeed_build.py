import pytest

from tests.support.python_stacks import PYTHON_PACKAGES, torch_index

TRAIN = """
    import deepspeed, torch

    torch.manual_seed(0)
    model = torch.nn.Linear(4, 1)
    before = model.weight.detach().clone()
    config = {"train_batch_size": 4, "optimizer": {"type": "Adam", "params": {"lr": 0.1}}}
    engine, optimizer, *_ = deepspeed.initialize(
        model=model, model_parameters=model.parameters(), config=config
    )
    torch.manual_seed(1 + engine.global_rank)
    engine.backward(engine(torch.randn(2, 4)).pow(2).mean())
    engine.step()
    weights = [torch.empty_like(before) for _ in range(2)]
    torch.distributed.all_gather(weights, model.weight.detach())
    assert torch.equal(*weights) and not torch.equal(weights[0], before)
    print(f"rank {engine.global_rank} of {engine.world_size} stepped {type(optimizer).__name__}")
"""


@pytest.mark.engine
@pytest.mark.slow
def test_two_cpu_ranks_train_a_step_in_an_image_without_compilers(stackc, write, engines, web):
    write("train.py", TRAIN)
    spec = write(
        "spec.yaml",
        f"""
        stackc: 1
        name: trainer
        base: {{image: "{engines.base(*PYTHON_PACKAGES)}", runtime: "{engines.base()}"}}
        stages: 2
        components:
          python: "3.11"
          torch: {{version: 2.13.0, variant: cpu, index: "{torch_index(web)}"}}
          deepspeed: {{ops: [fused_adam]}}
          jit_tools: none
        steps:
          - copy: {{from: train.py, to: /train.py}}
        """,
    )
    compiled = stackc("compile", spec)
    assert compiled.status == 0, compiled.err
    image = engines.docker(compiled.out, spec.parent).image

    assert engines.docker_run(image, "sh", "-c", "command -v c++", check=False).returncode
    launch = ["torchrun", "--nproc-per-node=2", "--master-addr=127.0.0.1", "/train.py"]
    options = ["--shm-size=2g", "-e", "GLOO_SOCKET_IFNAME=lo"]
    log = engines.docker_run(image, *launch, options=options).stdout
    assert "rank 0 of 2 stepped FusedAdam" in log
    assert "rank 1 of 2 stepped FusedAdam" in log
