overlay: 1.0.0
info: { title: What only the Go generator is told, version: "1" }
actions:
  # The generator would copy each whole example into the comment of every field of that type.
  - target: $.components.schemas.*.example
    remove: true
  # An empty address clears the stored one, so it must count in the request's hash. OpenAPI 3.0 allows nothing beside a $ref.
  - target: $.components.schemas.OrderEdit.properties.shipping
    update: { x-omitzero: true, x-omitempty: false }
