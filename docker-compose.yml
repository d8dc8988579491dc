# Kafka, Redis, PostgreSQL and each role. `make .env` generates a password; see docs/operations.md.
name: elek

x-role: &role
  build: .
  restart: unless-stopped
  init: true
  stop_grace_period: 1m
  cap_drop: [ALL]
  depends_on:
    kafka: {condition: service_healthy}
    postgres: {condition: service_healthy}
  environment:
    ELEK_CONFIG: /deploy/elek.toml
    ELEK_KAFKA: kafka:19092
    ELEK_REDIS: redis://redis:6379
    ELEK_DATABASE: ${ELEK_DATABASE:-postgresql://elek:${POSTGRES_PASSWORD}@postgres:5432/elek}
    # Left empty, these two are generated into the volume.
    ELEK_TOKEN: ${ELEK_TOKEN:-}
    ELEK_AUTHOR_KEY: ${ELEK_AUTHOR_KEY:-}
    ELEK_LOG_FORMAT: json
    ELEK_MONITOR_HOST: 0.0.0.0
    ELEK_MONITOR_PORT: 9100
  # The platforms' tokens.
  env_file: [{path: .env, required: false}]
  volumes:
    - elek:/data
    - ./deploy:/deploy:ro
  healthcheck:
    test:
      - CMD
      - python
      - -c
      - import os, urllib.request as r; r.urlopen(f"http://127.0.0.1:{os.environ['ELEK_MONITOR_PORT']}/readyz")
    interval: 10s
    timeout: 10s
    # The first start fetches the encoder.
    start_period: 10m

services:
  kafka:
    image: apache/kafka:4.1.1
    restart: unless-stopped
    ports:
      - 127.0.0.1:9092:9092
    environment:
      KAFKA_NODE_ID: 1
      KAFKA_PROCESS_ROLES: broker,controller
      KAFKA_LISTENERS: HOST://:9092,INTERNAL://:19092,CONTROLLER://:9093
      KAFKA_ADVERTISED_LISTENERS: HOST://127.0.0.1:9092,INTERNAL://kafka:19092
      KAFKA_LISTENER_SECURITY_PROTOCOL_MAP: HOST:PLAINTEXT,INTERNAL:PLAINTEXT,CONTROLLER:PLAINTEXT
      KAFKA_INTER_BROKER_LISTENER_NAME: INTERNAL
      KAFKA_CONTROLLER_LISTENER_NAMES: CONTROLLER
      KAFKA_CONTROLLER_QUORUM_VOTERS: 1@localhost:9093
      KAFKA_OFFSETS_TOPIC_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_MIN_ISR: 1
      KAFKA_LOG_DIRS: /var/lib/kafka/data
    volumes:
      - kafka:/var/lib/kafka/data
    healthcheck:
      test: [CMD, /opt/kafka/bin/kafka-cluster.sh, cluster-id, --bootstrap-server, kafka:19092]
      interval: 10s
      timeout: 20s
      retries: 12

  redis:
    image: redis:8-alpine
    restart: unless-stopped
    # Only a cache: nothing is saved, and the oldest entries make room.
    command: [redis-server, --save, "", --maxmemory, 512mb, --maxmemory-policy, allkeys-lru]
    healthcheck:
      test: [CMD, redis-cli, ping]
      interval: 10s

  postgres:
    image: postgres:17-alpine
    restart: unless-stopped
    environment:
      POSTGRES_USER: elek
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?run make .env first}
    volumes:
      - postgres:/var/lib/postgresql/data
    healthcheck:
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, elek]
      interval: 10s

  # docker compose up --scale worker=3
  worker:
    <<: *role
    command: [worker]

  # docker compose --profile gpu up --scale worker=0
  worker-gpu:
    <<: *role
    profiles: [gpu]
    build: {context: ., args: {VARIANT: cuda}}
    command: [worker, --processes, "4"]
    deploy:
      resources:
        reservations:
          devices: [{driver: nvidia, count: 1, capabilities: [gpu]}]

  # docker compose --profile sources up, once deploy/elek.toml names a source
  fetch:
    <<: *role
    profiles: [sources]
    command: [fetch]

  alerts:
    <<: *role
    command: [alerts]

  trends:
    <<: *role
    command: [trends]

  trainer:
    <<: *role
    command: [trainer]

  # `docker compose exec console elek keys` shows the token.
  console:
    <<: *role
    command: [serve, --host, 0.0.0.0]
    ports:
      - 127.0.0.1:8000:8000

volumes:
  kafka:
  postgres:
  elek:
