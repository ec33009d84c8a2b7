# Copy into .gitlab-ci.yml. requirements.txt pins the stackc that wrote the outputs.
stackc:
  image: python:3.12
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
  variables:
    GIT_DEPTH: "0"
  before_script:
    - pip install -r requirements.txt
  script:
    - stackc diff specs --since "$CI_MERGE_REQUEST_DIFF_BASE_SHA" --markdown > images.md
    - cat images.md
    - stackc compile specs -o outputs --check --locked
  artifacts:
    when: always
    expose_as: Affected images
    paths: [images.md]

# Each spec's `image` names the project's registry. What is up to date there is not built.
images:
  image: quay.io/buildah/stable
  rules:
    - if: $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH
  resource_group: images
  variables:
    STORAGE_DRIVER: vfs
  before_script:
    - dnf install -y python3-pip git
    - pip install -r requirements.txt
    - echo "$CI_REGISTRY_PASSWORD" | buildah login -u "$CI_REGISTRY_USER" --password-stdin "$CI_REGISTRY"
  script:
    - stackc build specs --locked --engine buildah --push --cache "$CI_REGISTRY_IMAGE/cache" --log build.log
  artifacts:
    when: on_failure
    paths: [build.log]
