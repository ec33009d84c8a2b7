requirements:
  type: array
  items: {use: steps/requirement}
requirement:
  type: string
  pattern: '^[^\x00-\x1f\x7f-][^\x00-\x1f\x7f]*$'
  errorHelp: write one requirement an item, such as "numpy>=1.26"; options belong in a `pip` step
step:
  type: object
  errorHelp: 'write a step as `- run: COMMAND`, or with `copy`, `git` or `pip`'
  additionalProperties: false
  properties:
    run:
      use: common/text
      pattern: '^[^\x00\r]+$'
      description: A script for `/bin/sh -e`, of one line or several.
    copy:
      description: Copy a file, or what a folder holds, from the spec's folder.
      type: object
      required: [from, to]
      additionalProperties: false
      properties:
        from: {use: common/context_path, description: A file or folder in the spec's folder.}
        to: {use: common/image_path, description: The path in the image; relative to `workdir`.}
        owner:
          description: '`user` or `user:group`, by name or number.'
          type: [string, integer]
          pattern: '^[A-Za-z0-9_][A-Za-z0-9_.-]*(:[A-Za-z0-9_][A-Za-z0-9_.-]*)?$'
        mode:
          description: Octal permissions, such as 755, for all that is copied.
          type: [string, integer]
    git:
      description: Check out a git repository.
      type: object
      required: [url, to]
      additionalProperties: false
      properties:
        url:
          description: The repository's URL.
          type: string
          pattern: '^[^\s-][^\s]*$'
        ref:
          description: A tag, a branch or a commit. By default, the repository's HEAD.
          type: [string, number]
          pattern: '^[^\s-][^\s]*$'
        to: {use: common/image_path, description: The folder in the image; relative to `workdir`.}
        submodules: {type: boolean, description: Check out the submodules too.}
    pip:
      description: Install Python packages.
      type: [object, array]
      items: {use: steps/requirement}
      additionalProperties: false
      properties:
        packages: {use: steps/requirements, description: Requirements.}
        requirements: {use: common/context_path, description: A requirements file in the spec's folder.}
        index: {use: common/url, description: The index to use in place of pip's default.}
        extra_index:
          use: common/url
          type: [string, array]
          items: {use: common/url}
          description: More indexes.
        no_deps: {type: boolean, description: Leave out the dependencies.}
        build_isolation: {type: boolean, description: '`false` builds against the packages that are installed.'}
    secrets:
      description: Names of build secrets, which the step reads from `/run/secrets/NAME`.
      type: [array, string]
      use: steps/secret
      items: {use: steps/secret}
    stage:
      description: With two stages, `build` runs the step where the compilers are. The default is `runtime`.
      enum: [build, runtime]
    keep:
      description: Paths that the runtime image takes from this step. Implies `stage` build.
      use: common/image_path
      type: [array, string]
      items: {use: common/image_path}
secret:
  type: string
  pattern: '^[A-Za-z0-9_][A-Za-z0-9_.-]*$'
  errorHelp: name a secret with letters, digits, `_`, `.` and `-`
