"""A real API server, with the controllers' own definitions, takes each kind and its pods."""

import json

import pytest
import yaml

from tests.emit.job.cluster import AWKWARD
from tests.emit.job.pods import BEYOND_A_PATCH, EVERY_OPTION, KINDS, VARIANTS, node_pod, templates
from tests.support.kubernetes import api_server

CREATE = ["create", "--dry-run=server", "--validate=strict", "-f", "-"]


@pytest.fixture
def kubectl(tmp_path):
    with api_server(tmp_path) as call:
        yield call


@pytest.mark.engine
def test_it_accepts_the_jobs_and_their_pods(kubectl, manifests, manifest):
    texts, pods = list(manifests), templates([*map(yaml.safe_load, manifests)])
    patched = {
        key: EVERY_OPTION[key] for key in ("volumes", "tolerations", "affinity", "pull_secrets")
    } | {"training_runtime": "torch-distributed"}
    jobs = [
        {"kubernetes": o, "time": "1h", "queue": "q"}
        for o in (patched, EVERY_OPTION, BEYOND_A_PATCH)
    ]
    for kind in KINDS:
        variants = (VARIANTS[name] for name in ("labelled", "efa", "long-name"))
        for keys in (*({"job": job} for job in jobs), *variants):
            texts.append(manifest("python3", *AWKWARD, flags=["--kind", kind], **keys))
            pods.append(node_pod(texts[-1]))
    # No definition of TrainingRuntime is at hand. What it holds is a JobSet's spec.
    documents = [document for text in texts for document in yaml.safe_load_all(text)]
    for each in documents:
        if each["kind"] == "TrainingRuntime":
            each |= {"apiVersion": "jobset.x-k8s.io/v1alpha2", "kind": "JobSet"}
            each["spec"] = each["spec"]["template"]["spec"]
    kubectl(*CREATE, text="\n".join(map(json.dumps, documents)))

    # Its reader of YAML is another than ours.
    plain = [text for text in texts if "TrainingRuntime\n" not in text]
    read = list(yaml.safe_load_all(kubectl(*CREATE, "-o", "yaml", text="---\n".join(plain)).stdout))
    for text, job in zip(plain, read[0].get("items", read), strict=True):
        assert commands(job) == commands(yaml.safe_load(text))

    # A definition checks a template's shape. Only a Pod is checked for sense.
    named = (pod | {"metadata": pod.get("metadata", {}) | {"name": "a"}} for pod in pods)
    kubectl(
        *CREATE, text="\n".join(json.dumps({"apiVersion": "v1", "kind": "Pod"} | p) for p in named)
    )

    for text in (texts[0], *texts[-15::5]):
        misspelt = text.replace("\nspec:\n", "\nspec:\n  slots: 1\n")
        assert "unknown field" in kubectl(*CREATE, text=misspelt, check=False).stdout
    assert_takes_servers(kubectl, manifest)


def assert_takes_servers(kubectl, manifest):
    jobs = [{"kubernetes": o, "queue": "q", "nodes": 2} for o in (EVERY_OPTION, BEYOND_A_PATCH)]
    variants = [*({"job": job} for job in jobs), VARIANTS["efa"], VARIANTS["long-name"]]
    command = "vllm", "serve", "--config", "a.yaml", *AWKWARD
    flags = ["--kind=leaderworkerset", "--set=components.gdrcopy=auto"]
    texts = [manifest(*command, flags=flags, **keys) for keys in variants]
    created = kubectl(*CREATE, text="---\n".join(texts)).stdout.splitlines()
    kinds = [line.partition("/")[0].partition(".")[0] for line in created]
    assert kinds == ["leaderworkerset", "service"] * len(texts)
    # The controller makes a StatefulSet of each template, which asks more than a Pod does.
    labels = {"a": "b"}
    sets = (
        {
            "apiVersion": "apps/v1",
            "kind": "StatefulSet",
            "metadata": {"name": "a"},
            "spec": {
                "selector": {"matchLabels": labels},
                "template": template | {"metadata": {"labels": labels}},
            },
        }
        for text in texts
        for template in templates([*yaml.safe_load_all(text)])
    )
    kubectl(*CREATE, text="\n".join(map(json.dumps, sets)))
    misspelt = texts[0].replace("startupPolicy: LeaderCreated", "startupPolicy: LeaderMade")
    assert "Unsupported value" in kubectl(*CREATE, text=misspelt, check=False).stdout


def commands(job):
    mains = [pod["spec"]["containers"][0] for pod in templates(job)]
    return [(m.get("command"), m.get("args")) for m in (*mains, job["spec"].get("trainer", {}))]
