stackc_site: 1
mirrors:
  pip_index: http://127.0.0.1:42419
