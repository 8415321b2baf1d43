# The generator would copy each whole example into the comment of every field of that type.
overlay: 1.0.0
info: { title: Models without their examples, version: "1" }
actions:
  - target: $.components.schemas.*.example
    remove: true
