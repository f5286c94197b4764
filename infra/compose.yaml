# A cluster on one machine: see docs/operations.md. Settings come from the environment or from infra/.env.
name: switchboard

x-settings: &settings
  SECRET_KEY: ${SECRET_KEY:?set it to the output of `openssl rand -hex 32`, and keep it}
  # The password stays out of the URL, where some characters would need escaping.
  DATABASE_URL: postgres://switchboard@postgres:5432/switchboard
  PGPASSWORD: ${POSTGRES_PASSWORD:?set it to the output of `openssl rand -hex 32`, and keep it}
  REDIS_URL: redis://redis:6379
  # Every role writes links, so all need the address that clients use.
  BASE_URL: ${BASE_URL:-http://127.0.0.1:${PORT:-8080}}
  # A name with no value is passed on if it is set.
  ADMIN_EMAILS:
  CLAMAV_URL:
  DOCUMENT_UPLOADS:
  FILE_RETENTION_DAYS:
  FREE_PLAN_NEW_CONTACTS_PER_DAY:
  GITHUB_API_ROOT:
  GITHUB_CLIENT_ID:
  GITHUB_CLIENT_SECRET:
  GITHUB_WEB_ROOT:
  KEY_REQUESTS_PER_MINUTE:
  LOG_LEVEL:
  NEW_CONTACTS_PER_DAY:
  NEW_CONTACTS_PER_HOUR:
  OIDC_CLIENT_ID:
  OIDC_CLIENT_SECRET:
  OIDC_ISSUER:
  OIDC_NAME:
  REDIS_PREFIX:
  RETENTION_DAYS:
  S3_URL:
  SANDBOX_KEYS_PER_HOUR:
  SECRET_KEY_PREVIOUS:
  SHUTDOWN_GRACE_SECONDS:
  SIGNUP:
  STREAMS_PER_KEY:
  TELEGRAM_API_ROOT:
  TELEGRAM_LINK_ROOT:
  TELEGRAM_SANDBOX_TOKEN:
  TELEGRAM_SENDS_PER_SECOND:
  IMESSAGE_SENDS_PER_SECOND:
  WHATSAPP_ENABLED:
  WHATSAPP_API_ROOT:
  WHATSAPP_SENDS_PER_SECOND:
  SLACK_API_ROOT:
  SLACK_SENDS_PER_SECOND:
  DISCORD_API_ROOT:
  DISCORD_SENDS_PER_SECOND:
  TRANSCRIPTION_KEY:
  TRANSCRIPTION_MODEL:
  TRANSCRIPTION_TIMEOUT_SECONDS:
  TRANSCRIPTION_URL:
  TRUSTED_PROXIES:
  WEBHOOK_ALLOW_PRIVATE:

x-service: &service
  restart: unless-stopped
  logging:
    driver: local # rotates, which Docker's default does not

x-switchboard: &switchboard
  <<: *service
  image: ${COMPOSE_PROJECT_NAME}:local
  pull_policy: never
  environment: *settings
  networks: [default, servers]
  volumes: [files:/data]
  read_only: true
  cap_drop: [ALL]
  security_opt: [no-new-privileges:true]

x-role: &role
  <<: *switchboard
  # The parts of a duration add up: ten seconds more than the process allows itself.
  stop_grace_period: ${SHUTDOWN_GRACE_SECONDS:-25}s10s
  depends_on:
    migrate: { condition: service_completed_successfully }

services:
  postgres:
    <<: *service
    image: postgres:17
    # Each role's process opens up to 11.
    command: [postgres, -c, "max_connections=${POSTGRES_MAX_CONNECTIONS:-300}"]
    environment:
      POSTGRES_USER: switchboard
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD}
    networks: [servers]
    volumes: [postgres:/var/lib/postgresql/data]
    shm_size: 256mb
    stop_signal: SIGINT
    stop_grace_period: 1m
    healthcheck:
      # Over TCP, because the image first runs a passing server on a socket alone.
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, switchboard]
      interval: 2s
      start_period: 5m

  redis:
    <<: *service
    image: redis:8
    # Nothing is saved, since Postgres holds the truth; nothing may be evicted, since streams hold work in flight.
    command: [redis-server, --save, "", --appendonly, "no", --maxmemory-policy, noeviction, --protected-mode, "no"]
    networks: [servers]
    tmpfs: [/data]
    healthcheck:
      test: [CMD, redis-cli, -e, ping]
      interval: 2s

  # Builds the image, and runs any other command too: docker compose run --rm migrate apps list
  migrate:
    <<: *switchboard
    build: { context: .., dockerfile: infra/Dockerfile }
    command: [migrate]
    restart: "no"
    healthcheck: { disable: true }
    depends_on:
      postgres: { condition: service_healthy }
      redis: { condition: service_healthy }

  api:
    <<: *role
    command: [serve, api]
    ports: ["${HOST:-127.0.0.1}:${PORT:-8080}:8080"]

  gate:
    <<: *role
    command: [serve, gate]
    scale: ${GATE_REPLICAS:-1}

  dispatcher:
    <<: *role
    command: [serve, dispatcher]
    scale: ${DISPATCHER_REPLICAS:-1}

  poller:
    <<: *role
    command: [serve, poller]
    scale: ${POLLER_REPLICAS:-1}

  apis:
    <<: *role
    profiles: [proxy]
    command: [serve, api]
    scale: ${APIS_REPLICAS:-2}
    environment:
      <<: *settings
      TRUSTED_PROXIES: &proxy-subnet ${PROXY_SUBNET:-10.213.47.0/24}
    networks: [default, servers, proxied]

  proxy:
    <<: *service
    profiles: [proxy]
    image: caddy:2
    # Compose's own check of a variable would apply with the profile off too.
    command:
      - sh
      - -c
      - ': "$${BASE_URL:?set it to an address like https://chat.example.com}"; exec caddy run --config /etc/caddy/Caddyfile'
    environment:
      BASE_URL:
    ports: ["80:80", "443:443", "443:443/udp"]
    networks: [proxied]
    volumes: [./Caddyfile:/etc/caddy/Caddyfile:ro, certificates:/data]
    depends_on: [apis]

  # The roles use it once CLAMAV_URL is tcp://clamav:3310.
  clamav:
    <<: *service
    profiles: [scanner]
    image: clamav/clamav:1.4
    environment:
      # Every size that Switchboard takes, and a refusal rather than "clean" for what it could not finish.
      CLAMD_CONF_StreamMaxLength: 101M
      CLAMD_CONF_MaxFileSize: 101M
      CLAMD_CONF_MaxScanSize: 400M
      CLAMD_CONF_AlertExceedsMax: "yes"
    volumes: [signatures:/var/lib/clamav]

  prometheus:
    <<: *service
    profiles: [monitoring]
    image: prom/prometheus:v3.5.0
    volumes:
      - ./monitoring/prometheus.yml:/etc/prometheus/prometheus.yml:ro
      - ./monitoring/alerts.yml:/etc/prometheus/alerts.yml:ro
      - prometheus:/prometheus

  grafana:
    <<: *service
    profiles: [monitoring]
    image: grafana/grafana:12.1.0
    # Without a password it would start with its well-known one.
    entrypoint:
      - sh
      - -c
      - ': "$${GF_SECURITY_ADMIN_PASSWORD:?set GRAFANA_PASSWORD}"; exec /run.sh'
    environment:
      GF_SECURITY_ADMIN_PASSWORD: ${GRAFANA_PASSWORD:-}
      GF_SECURITY_SECRET_KEY: ${GRAFANA_PASSWORD:-}
    ports: ["127.0.0.1:${GRAFANA_PORT:-3000}:3000"]
    volumes:
      - ./monitoring/grafana/provisioning:/etc/grafana/provisioning:ro
      - ./monitoring/grafana/dashboards:/var/lib/grafana/dashboards:ro
      - grafana:/var/lib/grafana
    depends_on: [prometheus]

networks:
  # Redis has no password, so only the roles are on this network: not even the host has an address in it.
  servers:
    internal: true
    driver_opts:
      com.docker.network.bridge.inhibit_ipv4: "true"
  # The proxy and its apis alone, so that they can trust the whole range.
  proxied:
    ipam:
      config: [subnet: *proxy-subnet]

volumes:
  postgres:
  files:
  signatures:
  certificates:
  prometheus:
  grafana:
