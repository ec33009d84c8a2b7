requirements:
  type: array
  items: {use: steps/requirement}
requirement:
  type: string
  pattern: '^[^\x00-\x1f\x7f-][^\x00-\x1f\x7f]*$'
  errorHelp: write one requirement an item, such as "numpy>=1.26"; options belong in a `pip` step
config_settings:
  type: object
  propertyNames: {pattern: '^[^\s={}]+$', errorHelp: 'write a setting''s name, such as `--build-option`'}
  additionalProperties:
    use: common/flag
    type: [string, number, boolean, array]
    items: {use: common/flag}
names:
  type: array
  items: {type: string, pattern: '^[A-Za-z0-9][A-Za-z0-9._-]*$', errorHelp: write one name an item}
step:
  errorHelp: 'write a step as `- run: COMMAND`, or with `copy`, `download`, `pip` or another kind'
  keys:
    run:
      use: common/text
      pattern: '^[^\x00\r]+$'
      description: A script for `/bin/sh -e`, of one line or several.
    copy:
      description: Copy a file, or what a folder holds, from the spec's folder or from another image.
      required: [from, to]
      keys:
        from: {use: common/context_path, description: 'A file or folder in the spec''s folder, or an absolute path in `image`.'}
        image: {type: string, description: The image to copy from.}
        to: {use: common/image_path, description: The path in the image; relative to `workdir`.}
        owner: {use: common/user, description: '`user` or `user:group`, by name or number.'}
        mode:
          description: Octal permissions, such as 755, for all that is copied.
          type: [string, integer]
    download:
      description: Download a file, and check it.
      required: [url, to]
      keys:
        url: {use: common/url, description: Its URL.}
        sha256: {use: common/sha256, description: Its checksum. By default the one that `lock --online` has recorded.}
        to: {use: common/image_path, description: 'The path in the image; relative to `workdir`. A folder if it ends in `/`, or with `unpack`.'}
        unpack:
          description: '`true` adds what the archive holds to that folder. Write `tar` or `zip` if the URL does not tell.'
          type: [boolean, string]
          pattern: '^(tar|zip)$'
          errorHelp: write `true`, `tar` or `zip`
        strip: {type: integer, minimum: 0, maximum: 9, description: How many of the archive's top folders to leave out. By default none.}
        mode:
          description: Octal permissions, such as 755. By default 644, or the archive's own.
          type: [string, integer]
    git:
      description: Check out a git repository.
      required: [url, to]
      keys:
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
    patch:
      description: Patch files that the image already has.
      keys:
        file: {use: common/context_path, description: A patch in the spec's folder.}
        url: {use: common/url, description: 'In place of that, its URL.'}
        sha256: {use: common/sha256, description: Its checksum.}
        to: {use: common/image_path, description: The folder that its paths start from; relative to `workdir`.}
        module:
          description: In place of that, a top-level Python module, such as `vllm`. The paths start with its name.
          type: string
          pattern: '^[A-Za-z_][A-Za-z0-9_]*$'
          errorHelp: write the name that Python imports, without dots, such as `flash_attn`
        strip: {type: integer, minimum: 0, maximum: 20, description: 'How many folders to drop from its paths, as `patch -p` does. By default 1, for git''s `a/` and `b/`.'}
    pip:
      description: Install Python packages.
      type: [object, array]
      items: {use: steps/requirement}
      keys:
        packages: {use: steps/requirements, description: Requirements.}
        requirements: {use: common/context_path, description: A requirements file in the spec's folder.}
        lock: {use: common/context_path, description: 'In place of those two, a `uv.lock` or a `pylock.toml` in the spec''s folder.'}
        extras: {use: steps/names, description: The lock's extras to install too.}
        groups: {use: steps/names, description: The lock's dependency groups to install too.}
        without: {use: steps/names, description: 'The lock''s packages to leave out, such as those that the base has.'}
        workspace: {type: boolean, description: '`true` installs what every member of a `uv.lock` needs, not only its root.'}
        project:
          description: Install the `uv.lock`'s project too, and its local packages. `editable` keeps its folder, as `/opt/NAME`.
          type: [boolean, string]
          pattern: '^editable$'
          errorHelp: write `true` or `editable`
        index: {use: common/url, description: The index to use in place of pip's default.}
        extra_index:
          use: common/url
          type: [string, array]
          items: {use: common/url}
          description: More indexes.
        find_links:
          use: steps/link
          description: Pages, or absolute folders in the image, that list wheels.
          type: [string, array]
          items: {use: steps/link}
        config_settings: {use: steps/config_settings, description: Settings for the build backend. A list repeats one.}
        env: {use: spec/variables, description: Variables for this step alone.}
        ignore_installed: {type: boolean, description: 'Install over a copy that pip cannot remove, such as the distribution''s.'}
        no_deps: {type: boolean, description: Leave out the dependencies.}
        build_isolation: {type: boolean, description: '`false` builds against the packages that are installed.'}
    repository:
      description: Add a third party's signed package repository. In `setup`, it serves `packages` too.
      required: [url, key]
      keys:
        url: {use: common/url, description: 'Its folder: the one with `dists`, with `Packages` or with `repodata`.'}
        suite:
          description: For apt, the suite and its components, such as `noble main`. A flat repository has none.
          type: string
          pattern: '^[A-Za-z0-9][A-Za-z0-9._/+-]*( [A-Za-z0-9][A-Za-z0-9._/+-]*)+$'
          errorHelp: write the suite and at least one component, such as `noble main`
        key: {use: common/url, description: The URL of the key that signs it.}
        key_sha256: {use: common/sha256, description: That key's checksum.}
        packages: {use: spec/packages, description: What to install at once.}
    remove:
      description: Take away what the image has, if it has it. In `setup`, the base then counts as lacking it.
      minProperties: 1
      errorHelp: give `pip`, `packages` or `paths`
      keys:
        pip: {use: steps/names, description: Python packages.}
        packages: {use: spec/packages, description: 'Packages of the distribution, with all that need them.'}
        paths: {type: array, items: {use: common/image_path}, description: Files and folders; relative to `workdir`.}
    mkdir:
      description: Make a folder, or give one another owner or mode.
      required: [path]
      keys:
        path: {use: common/image_path, description: The folder; relative to `workdir`.}
        owner: {use: common/user, description: '`user` or `user:group`, by name or number.'}
        mode:
          description: Octal permissions, such as 2775.
          type: [string, integer]
    symlink:
      description: Make a symbolic link, in the place of any file or link of its name.
      required: [path, target]
      keys:
        path: {use: common/image_path, description: The link; relative to `workdir`.}
        target: {use: common/image_path, description: What it points to.}
    secrets:
      use: steps/secret
      description: Names of build secrets, which the step reads from `/run/secrets/NAME`.
      type: [array, string]
      items: {use: steps/secret}
    stage:
      description: With two stages, `build` runs the step where the compilers are. The default is `runtime`.
      enum: [build, runtime]
    keep:
      use: common/image_path
      description: Paths that the runtime image takes from this step. Implies `stage` build.
      type: [array, string]
      items: {use: common/image_path}
link:
  type: string
  pattern: '^(https?://|/)[^\s''"`\\{}|<>]*$'
  errorHelp: write an http or https URL, or an absolute folder
secret:
  type: string
  pattern: '^[A-Za-z0-9_][A-Za-z0-9_.-]*$'
  errorHelp: name a secret with letters, digits, `_`, `.` and `-`
