"""A real API server on loopback, with the definitions of the kinds of job."""

import shutil
import subprocess
import time
from contextlib import ExitStack, contextmanager

import pytest

from tests.support.engines import free_port, need, run
from tests.support.paths import ROOT

CRDS = sorted(ROOT.parent.glob("shared/cases/*-crd.yaml"))
SERVED = (
    "kubeflow.org/v2beta1/mpijobs", "kubeflow.org/v1/pytorchjobs",
    "trainer.kubeflow.org/v1alpha1/trainjobs", "jobset.x-k8s.io/v1alpha2/jobsets",
    "leaderworkerset.x-k8s.io/v1/leaderworkersets",
)  # fmt: skip


@contextmanager
def server(*command, log):
    with log.open("w") as out, subprocess.Popen(command, stdout=out, stderr=out) as process:
        try:
            yield process
        finally:
            process.kill()


@contextmanager
def api_server(tmp_path):
    """Give a function that calls kubectl. Its `.command` is the start of each call."""
    if not CRDS:
        pytest.skip("the controllers' definitions are absent")
    need("etcd", "kube-apiserver", "kubectl", "openssl")
    store, peers, api = (f"127.0.0.1:{free_port()}" for _ in range(3))
    key, tokens = tmp_path / "key.pem", tmp_path / "tokens.csv"
    run("openssl", "genrsa", "-out", key, 2048)
    tokens.write_text("test,test,1,system:masters\n")
    etcd = [
        "etcd", f"--data-dir={tmp_path}/etcd", f"--listen-client-urls=http://{store}",
        f"--advertise-client-urls=http://{store}", f"--listen-peer-urls=http://{peers}",
    ]  # fmt: skip
    apiserver = [
        "kube-apiserver", f"--etcd-servers=http://{store}", f"--cert-dir={tmp_path}/certs",
        "--bind-address=127.0.0.1", "--advertise-address=127.0.0.1",
        f"--secure-port={api.split(':')[1]}", "--endpoint-reconciler-type=none",
        f"--service-account-key-file={key}", f"--service-account-signing-key-file={key}",
        "--service-account-issuer=https://test.invalid", f"--token-auth-file={tokens}",
        "--service-cluster-ip-range=10.0.0.0/24", "--disable-admission-plugins=ServiceAccount",
    ]  # fmt: skip
    own = [f"--server=https://{api}", "--token=test", "--insecure-skip-tls-verify"]
    own += ["--kubeconfig=/dev/null", f"--cache-dir={tmp_path}/cache"]
    kubectl = shutil.which("kubectl")

    def call(*arguments, text="", check=True):
        return run(kubectl, *own, *arguments, input=text, stdin=None, check=check)

    def wait_until_served(path, process):
        for _ in range(600):
            if not call("get", f"--raw={path}", check=False).returncode:
                return
            if process.poll() is not None:
                break
            time.sleep(0.5)
        pytest.fail((tmp_path / "api.log").read_text()[-5000:])

    with ExitStack() as stack:
        stack.enter_context(server(*etcd, log=tmp_path / "etcd.log"))
        process = stack.enter_context(server(*apiserver, log=tmp_path / "api.log"))
        wait_until_served("/readyz", process)
        call("create", *(f"--filename={path}" for path in CRDS))
        for resource in SERVED:
            wait_until_served(f"/apis/{resource}", process)
        call("create", "namespace", "training")
        call.command = [kubectl, *own]
        yield call
