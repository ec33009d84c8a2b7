title: Python
summary: A virtual environment, on the distribution's Python or on conda-forge's.
order: 100
provides: [python-environment]
row: none
unversioned: [url, file]
recognise: {archive: python|cpython}
selfcheck: {version: python3 -V}
prefix: /opt/venv
route: system
# For an interpreter from conda-forge. The archive is micromamba's, which installs it.
option_groups: [archive, args]
hpccm_keywords: []
options:
  channel:
    description: Take the interpreter from this conda channel, by name or URL, even if the distribution has it.
    type: string
    pattern: '^[A-Za-z0-9][A-Za-z0-9_.:/%~+@-]*$'
    errorHelp: write a channel's name or URL
# The interpreters that a distribution packages, in the order in which `auto` tries them.
# An empty list: only Pythons that today's pip and wheels have left behind.
packaged:
  ubuntu16.04: []
  ubuntu18.04: []
  ubuntu20.04: ["3.8", "3.9"]
  ubuntu22.04: ["3.10"]
  ubuntu24.04: ["3.12"]
  ubuntu26.04: ["3.14"]
  debian10: []
  debian11: ["3.9"]
  debian12: ["3.11"]
  debian13: ["3.13"]
  el7: []
  el8: ["3.12", "3.11"]
  el9: ["3.9", "3.12", "3.11"]
  el10: ["3.12"]
  amzn2023: ["3.9", "3.11"]
# The one that RPM names plain `python3`.
unversioned_rpm: {el9: "3.9", el10: "3.12", amzn2023: "3.9"}
# What `auto` takes from conda-forge, in order. pip-installed stacks have the most wheels for 3.11.
preferred: ["3.11", "3.12", "3.10", "3.13", "3.14", "3.9", "3.8", "3.7"]
launchers: {ray: []}
# Commands that run the one after them in some environment.
wrappers: [uv run, poetry run, pdm run, pipenv run, pixi run, conda run, mamba run, micromamba run, env]
sources:
  - https://docs.python.org/3/library/venv.html
  - https://docs.redhat.com/en/documentation/red_hat_enterprise_linux/9/html/installing_and_using_dynamic_programming_languages/assembly_introduction-to-python_installing-and-using-dynamic-programming-languages
  - https://developers.redhat.com/articles/2025/03/13/how-rhel-provides-secure-and-stable-python-streams
