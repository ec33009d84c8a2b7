title: Python
summary: A virtual environment on the image's Python.
order: 100
prefix: /opt/venv
route: system
sources:
  - https://docs.python.org/3/library/venv.html
