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
