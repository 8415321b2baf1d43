# orderd on MySQL and Redis. Only orderd has a port, and only on loopback.
# scripts/passwords writes the secrets to .env, where orderd's own settings go too (docs/operating.md).
name: orderd

services:
  orderd:
    build: .
    restart: unless-stopped
    ports:
      - "127.0.0.1:${PORT:-8080}:8080"
    env_file:
      - path: .env
        required: false
    environment:
      ORDERD_MYSQL: "orderd:${MYSQL_PASSWORD:?run scripts/passwords}@tcp(mysql:3306)/orderd"
      ORDERD_REDIS: "redis://:${REDIS_PASSWORD:?run scripts/passwords}@redis:6379"
      ORDERD_PUBLIC_URL: "${ORDERD_PUBLIC_URL:-http://127.0.0.1:${PORT:-8080}}"
      ORDERD_SANDBOX: "${ORDERD_SANDBOX:-false}"
    depends_on:
      mysql: { condition: service_healthy }
      redis: { condition: service_healthy }
    healthcheck:
      test: [CMD, wget, -q, -O, /dev/null, "http://127.0.0.1:8080/readyz"]
      interval: 5s
      timeout: 3s
      start_period: 60s
    stop_grace_period: 40s # requests get 30 s to finish
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]

  mysql:
    image: mysql:8.4
    restart: unless-stopped
    user: mysql
    environment:
      MYSQL_DATABASE: orderd
      MYSQL_USER: orderd
      MYSQL_PASSWORD: "${MYSQL_PASSWORD:?run scripts/passwords}"
      MYSQL_RANDOM_ROOT_PASSWORD: "yes"
    volumes:
      - mysql:/var/lib/mysql
    healthcheck:
      # Over TCP, because the server that sets up a new volume listens on its socket alone.
      test: [CMD-SHELL, 'MYSQL_PWD="$$MYSQL_PASSWORD" mysql -h 127.0.0.1 -u orderd -e "SELECT 1" orderd']
      interval: 5s
      timeout: 3s
      start_period: 120s

  redis:
    image: redis:8-alpine
    restart: unless-stopped
    user: redis
    command:
      - redis-server
      # Redis may be lost at any moment, and its files would keep what has been erased.
      - --appendonly
      - "no"
      - --save
      - ""
      - --requirepass
      - "${REDIS_PASSWORD:?run scripts/passwords}"
      # When it is full, Redis drops the keys that were used longest ago, of those that would expire anyway.
      - --maxmemory
      - "${REDIS_MEMORY:-512mb}"
      - --maxmemory-policy
      - volatile-lru
    environment:
      REDISCLI_AUTH: "${REDIS_PASSWORD:?run scripts/passwords}"
    tmpfs: [/data]
    healthcheck:
      test: [CMD-SHELL, "redis-cli ping | grep -q PONG"]
      interval: 5s
      timeout: 3s
      start_period: 30s

volumes:
  mysql:
