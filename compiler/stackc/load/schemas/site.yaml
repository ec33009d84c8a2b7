document:
  title: stackc site file
  type: object
  required: [stackc_site]
  additionalProperties: false
  properties:
    stackc_site:
      const: 1
      description: 'The format''s version: `stackc_site: 1`.'
    catalog: {use: catalog_rows/by_subject}
