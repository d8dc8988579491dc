# Kafka, Redis and each role but the sources. Add workers with `docker compose up --scale worker=3`.
name: elek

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

  worker: &role
    build: .
    command: [worker]
    restart: unless-stopped
    stop_grace_period: 1m
    depends_on:
      kafka:
        condition: service_healthy
    environment:
      ELEK_KAFKA: kafka:19092
      ELEK_REDIS: redis://redis:6379
      ELEK_AUTHOR_KEY: ${ELEK_AUTHOR_KEY:-}
    volumes:
      - elek:/data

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
  elek:
