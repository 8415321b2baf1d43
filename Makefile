VERSION ?= $(shell git describe --tags --always --dirty)
NPM_FOLDERS = $(dir $(shell git ls-files '*package-lock.json'))

.PHONY: help build run shop test guards lint lintspec typecheck generate npm bench release

help: ## List these tasks
	@awk -F ':.*## ' '/^[a-z]+:.*## / { printf "  make %-10s %s\n", $$1, $$2 }' Makefile

build: ## Build ./orderd
	go build -o orderd ./cmd/orderd

run: ## Serve on the embedded database
	go run ./cmd/orderd

shop: ## Run the example shop beside a throwaway orderd
	@scripts/shop

test: ## Run the tests; scripts/servers gives them MySQL and Redis
	go test ./...
	go test -C bench ./...
	go test -C test/library ./...

guards: ## Run only the tests that nothing released has broken
	go test ./test/release
	go test -run CommandLine ./cmd/orderd

lint: lintspec ## Run golangci-lint, after lintspec
	golangci-lint run ./...
	cd bench && golangci-lint run ./...
	cd test/library && golangci-lint run ./...

lintspec: ## Run Redocly's linter on api/openapi.yaml (after make npm)
	REDOCLY_TELEMETRY=off REDOCLY_SUPPRESS_UPDATE_NOTICE=true npm run --silent --prefix clients/typescript lint

typecheck: ## Run go vet, and tsc over the TypeScript and the browser scripts (after make npm)
	go vet ./...
	go vet -C bench ./...
	go vet -C test/library ./...
	npm run --silent --prefix clients/typescript typecheck

generate: ## Regenerate Go and TypeScript from api/openapi.yaml (after make npm)
	go generate ./...
	npm run --silent --prefix clients/typescript generate

npm: ## Install the packages of every npm folder
	for folder in $(NPM_FOLDERS); do npm ci --no-audit --no-fund --prefix $$folder || exit; done

bench: ## Run the benchmark; ARGS=-h lists its flags
	@go run -C bench . $(ARGS)

release: ## Build dist/ for every platform, or for PLATFORMS=linux/amd64
	scripts/release $(VERSION) $(PLATFORMS)
