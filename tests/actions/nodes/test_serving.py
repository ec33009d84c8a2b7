"""NIXL's wheel, and a server's job, on the guests with real Slurm, Apptainer and soft-RoCE."""

import re

import pytest

from tests.actions.nodes.test_guests import COUNTER, Site
from tests.support.guests import booting

pytestmark = [pytest.mark.engine, pytest.mark.slow]
PYTHON = ("python3", "python3-pip", "python3-numpy", "ibverbs-providers", "librdmacm1")
# NIXL requires torch, and imports it only for tensors. This record keeps pip from fetching it.
WITHOUT_TORCH = """\
FROM {base}
RUN cd /usr/lib/python3/dist-packages && mkdir torch-2.10.0.dist-info && \\
    printf 'Metadata-Version: 2.1\\nName: torch\\nVersion: 2.10.0\\n' \\
    >torch-2.10.0.dist-info/METADATA
RUN rm /usr/lib/python3*/EXTERNALLY-MANAGED
COPY vllm /usr/local/bin/
"""
SIZE = 2**23
# The first rank writes its buffer into the second's. Files tell each where the other is.
MOVE = f"""\
import ctypes, hashlib, os, pathlib, pickle, time
from nixl._api import nixl_agent, nixl_agent_config
rank, job = int(os.environ["RANK"]), os.environ["SLURM_JOB_ID"]
def wait(ask):
    while not (answer := ask()):
        time.sleep(0.5)
    return answer
agent = nixl_agent(f"rank{{rank}}", nixl_agent_config(backends=["UCX"]))
data = ctypes.create_string_buffer(bytes({SIZE}) if rank else os.urandom({SIZE}), {SIZE})
own = (ctypes.addressof(data), {SIZE}, 0)
agent.register_memory(agent.get_reg_descs([(*own, "")], "DRAM"))
told, done = pathlib.Path(f"{{job}}.peer"), pathlib.Path(f"{{job}}.done")
if rank:
    pathlib.Path(f"{{job}}.new").write_bytes(pickle.dumps((agent.get_agent_metadata(), own)))
    os.rename(f"{{job}}.new", told)
    wait(agent.get_new_notifs)
    wait(done.exists)
else:
    wait(told.exists)
    metadata, theirs = pickle.loads(told.read_bytes())
    peer = agent.add_remote_agent(metadata)
    ends = (agent.get_xfer_descs([each], "DRAM") for each in (own, theirs))
    handle = agent.initialize_xfer("WRITE", *ends, peer, b"sent")
    agent.transfer(handle)
    wait(lambda: agent.check_xfer_state(handle) != "PROC")
    done.touch()
print("holds", hashlib.sha256(data.raw).hexdigest(), "on", os.uname().nodename, flush=True)
os._exit(0)
"""
# A stand-in: its nodes meet where the flags say, and the first then answers one request.
VLLM = """\
#!/usr/bin/python3
import socket, sys, time
def flag(name):
    return sys.argv[sys.argv.index(name) + 1]
meeting = flag("--master-addr"), int(flag("--master-port"))
if "--headless" in sys.argv:
    while (link := socket.socket()).connect_ex(meeting):
        time.sleep(1)
    link.sendall(f"rank {flag('--node-rank')} on {socket.gethostname()}".encode())
else:
    joined = socket.create_server(meeting).accept()[0].recv(99)
    server = socket.create_server((flag("--host"), int(flag("--port"))))
    open("listening", "w").close()
    server.accept()[0].sendall(joined)
"""


@pytest.fixture(scope="module")
def site(engines):
    context = engines.scratch()
    (context / "vllm").write_text(VLLM)
    (context / "vllm").chmod(0o755)
    image = engines.derive(WITHOUT_TORCH.format(base=engines.base(*PYTHON)), context)
    with booting(engines.scratch()) as guests:
        found = Site(engines, guests)
        guests.images.chmod(0o777)
        base = {"image": image, "os": "debian12", "provides": {"torch": "2.10.0"}}
        components = {"rdma_core": "base", "python": "base", "nixl": "auto"}
        found.build("nixl", PYTHON, base=base, components=components)
        guests.wait_until_idle()
        yield found


def test_nixl_moves_a_buffer_over_soft_roce(site):
    (site.folder / "move.py").write_text(MOVE)
    before = int(site.guests.on(1, COUNTER))
    status, log = site.wait_for(site.submit("--", "python3", "move.py", name="nixl"))
    sent = int(site.guests.on(1, COUNTER)) - before
    print(log, sent, "packets")
    held = dict(reversed(pair) for pair in re.findall(r"holds (\w+) on (\w+)", log))
    assert (status, sorted(held), len({*held.values()})) == (0, ["node1", "node2"], 1)
    assert sent >= SIZE // 4096


def test_a_server_joins_its_nodes_and_listens_only_where_its_job_says(site):
    job = site.submit("--", "vllm", "serve", "model", "-pp", "2", name="nixl")
    site.guests.wait_until((site.folder / "listening").exists)
    said = (site.folder / f"{job}.out").read_text()
    address, port = re.search(r"vLLM will listen at http://(\S+):(\d+), on node1", said).groups()

    def ask(where):
        return site.guests.on(2, f"bash -c 'cat </dev/tcp/{where}/{port}' 2>&1 || true")

    assert "refused" in ask("10.0.1.1")  # the node's other network
    assert (address, ask(address)) == ("10.0.0.1", "rank 1 on node2")
    assert site.wait_for(job)[0] == 0
