package: api
output: models.gen.go
generate:
  models: true
compatibility:
  always-prefix-enum-values: true
output-options:
  prefer-skip-optional-pointer: true
  name-normalizer: ToCamelCaseWithInitialisms
  additional-initialisms: [SKU, QR]
  skip-prune: true
  overlay:
    path: codegen/go-only.yaml
