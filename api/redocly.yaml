# What `make lint` asks of openapi.yaml. docs/contributing.md says what a new operation needs.
extends: [recommended-strict]
telemetry: "off"
rules:
  info-license: "off"
  info-license-strict: "off"
  operation-4xx-response: error
  no-invalid-schema-examples: error
  no-invalid-media-type-examples: error
  no-invalid-parameter-examples: error

  rule/body-has-example:
    message: The schema of a request or an answer needs a whole `example`.
    where:
      - subject: { type: MediaType }
        assertions: { defined: true }
    subject: { type: Schema }
    assertions: { required: [example] }

  rule/path-parameter-has-example:
    message: A path parameter needs an `example`.
    where:
      - subject: { type: Parameter, property: in }
        assertions: { const: path }
    subject: { type: Parameter }
    assertions: { required: [example] }

  rule/operation-lists-its-errors:
    message: An operation that takes a key lists 401 and default.
    where:
      - subject: { type: Operation }
        assertions: { disallowed: [security] }
    subject: { type: Responses }
    assertions: { required: ["401", default] }

  rule/write-lists-its-errors:
    message: A write honours an Idempotency-Key, so it lists 400, 409 and 422. A read key gets 403.
    where:
      - subject: { type: Operation, filterInParentKeys: [post, put, patch, delete] }
        assertions: { disallowed: [security] }
    subject: { type: Responses }
    assertions: { required: ["400", "403", "409", "422"] }
