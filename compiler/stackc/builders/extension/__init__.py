"""Extensions of torch, whose `component.yaml` says under `extension` how pip builds them."""
