# A lock's values end up in recipes, so they are held to the same forms as a spec's.
word:
  type: string
  pattern: '^[A-Za-z0-9][A-Za-z0-9._+~-]*$'
sha256: {type: string, pattern: '^[0-9a-f]{64}$'}
image:
  required: [image]
  keys:
    image: {type: string, description: The image as the spec names it.}
    digest: {type: string, pattern: '^(sha256:[0-9a-f]{64}|sha512:[0-9a-f]{128})$', description: What the name pointed to.}
    os: {use: lock/word}
    cuda: {use: lock/word}
    toolkits: {type: object, maxProperties: 1, propertyNames: {use: lock/word}, additionalProperties: {use: lock/word}, description: 'Another GPU platform''s toolkit, with its version.'}
    inspected: {type: boolean, description: 'Whether its files have been read, which have shown the keys below.'}
    nvcc: {type: boolean}
    kind: {use: lock/word, description: The family of images that it descends from.}
    provides: {type: object, propertyNames: {pattern: '^[a-z][a-z0-9_]*$'}, additionalProperties: {use: lock/word}}
    cpu_targets: {type: array, items: {use: lock/word}}
    prefixes: {type: object, additionalProperties: {type: string, pattern: '^/[A-Za-z0-9_./+-]*$'}}
pin:
  required: [route]
  keys:
    version: {use: lock/word}
    route: {use: lock/word, description: How it gets into the image.}
    options: {type: object, additionalProperties: {use: lock/word}, description: Options that name the build.}
    url: {use: common/url}
    file: {use: common/context_path}
    sha256: {use: lock/sha256}
    repository: {use: common/url}
    key: {use: common/url}
    key_sha256: {use: lock/sha256}
    new_key: {use: common/url, description: A key that is trusted beside `key`.}
    new_key_sha256: {use: lock/sha256}
    downloads:
      description: Its further archives, by name.
      type: object
      additionalProperties:
        keys:
          url: {use: common/url}
          file: {use: common/context_path}
          sha256: {use: lock/sha256}
    asked: {use: lock/word, description: The version or keyword that the spec asked for.}
    asked_options: {type: object, description: The options that the spec gave.}
    host: {type: object, additionalProperties: {type: string}, description: The host facts that the pin rests on.}
    why: {use: common/line}
project:
  type: string
  pattern: '^[a-z0-9][a-z0-9-]*$'
lines: {type: array, items: {use: common/line}}
packages:
  type: object
  propertyNames: {use: lock/project}
  additionalProperties:
    required: [version]
    keys:
      version: {type: string, pattern: '^[0-9][A-Za-z0-9.!+]*$'}
      file: {type: string, pattern: '^[A-Za-z0-9][A-Za-z0-9._!+~-]*$'}
      sha256: {use: lock/sha256}
      url: {type: string, pattern: '^[a-z+]+://[^\s\x00-\x1f]+$', description: 'The address that the spec gives, with a checkout''s commit.'}
      index: {use: lock/word, description: A hash that stands for an index which the spec names.}
      needs: {type: array, items: {use: lock/project}}
      requires: {use: lock/lines, description: What a source archive says that it depends on.}
      is_guessed: {type: boolean, description: Whether uv was given `requires`.}
      is_open: {type: boolean, description: Whether only its build can tell its dependencies.}
wheel:
  required: [version]
  keys:
    version: {use: common/line}
    component: {use: lock/word}
    is_main: {type: boolean, description: Whether the image is there to run it.}
    gpu_code:
      type: array
      items:
        required: [file, platform, units]
        keys:
          file: {use: common/line}
          platform: {use: lock/word}
          units:
            description: How many compiled units there are, by their targets.
            type: object
            minProperties: 1
            propertyNames: {pattern: '^(\?|[a-z_]+[0-9][0-9a-z:+-]*(/[0-9]+\.[0-9]+)?( |$))+$'}
            additionalProperties: {type: integer, minimum: 1}
          needed: {use: lock/lines}
    problems:
      type: array
      items:
        required: [severity, code, message]
        keys:
          severity: {enum: [error, warning]}
          code: {use: lock/word}
          message: {type: string}
          help: {type: string}
python:
  description: All of Python, as uv has resolved it.
  required: [version]
  keys:
    version: {type: string, pattern: '^3\.[0-9]+$'}
    asked: {use: lock/lines, description: What it was resolved from.}
    packages: {use: lock/packages}
    no_deps: {use: lock/packages}
    read: {use: lock/word, description: A hash of the wheels that were read.}
    wheels: {type: object, propertyNames: {use: lock/project}, additionalProperties: {use: lock/wheel}, description: What their files have shown.}
environment:
  description: What micromamba installs.
  keys:
    asked: {use: lock/lines}
    packages:
      type: array
      items:
        required: [channel, file, sha256]
        keys:
          channel: {type: string, pattern: '^(?!.*\.\.)[A-Za-z0-9][A-Za-z0-9._/-]*$', description: 'Its name, or a hash of its URL.'}
          file: {type: string, pattern: '^[a-z0-9_-]+/[\w.+!-]+-[\w.+!]+-[\w.+!]+$'}
          sha256: {use: lock/sha256}
          is_python: {type: boolean}
target:
  required: [arch, base]
  keys:
    arch: {enum: [x86_64, aarch64]}
    base: {use: lock/image}
    date: {use: lock/time, description: When the base was looked up. Builds give their files and the image this date.}
    updated: {use: lock/time, description: When the distribution's updates were last asked for.}
    runtime_base: {use: lock/image}
    parent:
      description: The spec that this one stands on, and a hash of its pins.
      required: [name, lock]
      keys: {name: {use: common/name}, lock: {use: common/version}}
    gpu_archs: {type: array, items: {type: string, pattern: '^[a-z_]+[0-9][0-9a-z]*$'}}
    gpus: {type: string, description: 'The host''s GPUs, where `gpu_archs` follows from them.'}
    cpu_targets: {type: array, items: {use: lock/word}, description: The CPUs that code is compiled for.}
    components: {type: object, additionalProperties: {use: lock/pin}}
    built_against:
      description: The earlier release that things stay compiled against, after `--keep-builds`.
      type: object
      maxProperties: 1
      additionalProperties: {use: lock/pin}
    images: {type: array, items: {use: lock/image}, description: The images that steps copy from.}
    downloads:
      description: The files that steps download.
      type: array
      items:
        required: [url]
        keys: {url: {use: common/url}, sha256: {use: lock/sha256}}
    needs: {type: object, additionalProperties: {use: steps/requirement}, description: 'By requirement, the torch that its wheel asks for.'}
    environment: {use: lock/environment}
    python: {use: lock/python}
    git:
      type: array
      items:
        required: [url]
        keys:
          url: {type: string}
          ref: {type: string}
          commit: {type: string, pattern: '^([0-9a-f]{40}|[0-9a-f]{64})$'}
document:
  title: stackc lock
  required: [stackc_lock, hosts]
  keys:
    stackc_lock:
      const: 1
      errorHelp: this stackc reads locks of format 1; upgrade stackc
    hosts: {type: object, additionalProperties: {use: lock/target}}
time:
  type: string
  pattern: '^2[0-9]{3}-(0[1-9]|1[0-2])-(0[1-9]|[12][0-9]|3[01])T([01][0-9]|2[0-3]):[0-5][0-9]:[0-5][0-9]Z$'
  errorHelp: write a time in UTC, such as 2026-01-31T12:00:00Z
