# Each takes its folders through `args`, since a changed host profile concerns specs that did not change.
- id: stackc-check
  name: stackc check
  description: Refuse stacks that will not work on their hosts, or are out of step with them.
  entry: stackc check
  args: [specs]
  language: python
  pass_filenames: false
  always_run: true
- id: stackc-lock
  name: stackc lock
  description: Bring the locks up to date, without the network.
  entry: stackc lock
  args: [specs]
  language: python
  pass_filenames: false
  always_run: true
- id: stackc-compile
  name: stackc compile
  description: Bring the generated recipes up to date.
  entry: stackc compile
  args: [specs, -o, outputs]
  language: python
  pass_filenames: false
  always_run: true
