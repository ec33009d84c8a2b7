by_subject:
  description: Extra catalog rows, by subject. A row's fields win over the catalog's.
  type: object
  additionalProperties:
    type: array
    items:
      type: object
      required: [version]
      properties:
        version: {use: common/version, description: The release that the row is about.}
        url: {use: common/url}
        sha256: {use: common/sha256}
