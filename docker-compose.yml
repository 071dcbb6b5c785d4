# A hub on Apache Kafka and PostgreSQL, with a listener that prints what it gets. See docs/docker.md.
name: postrider

x-postrider: &postrider
  build: .
  init: true
  restart: unless-stopped
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]

x-checks: &checks
  interval: 10s
  timeout: 10s
  retries: 6
  start_period: 30s

services:
  hub:
    <<: *postrider
    command: [serve]
    environment:
      HUB_HOST: 0.0.0.0
      HUB_PORT: 8080
      KAFKA_BROKERS: kafka:19092
      DATABASE_URL: postgres://postrider:${POSTGRES_PASSWORD:?set it in .env, as docs/docker.md shows}@postgres:5432/postrider
      LISTENER_ADDRESS: listener:9000
      LISTENER_SECRET: ${LISTENER_SECRET:?set it in .env, as docs/docker.md shows}
      CRM_SECRET: ${CRM_SECRET:?set it in .env, as docs/docker.md shows}
      OPS_SECRET: ${OPS_SECRET:?set it in .env, as docs/docker.md shows}
    ports: ["127.0.0.1:8080:8080"]
    volumes:
      - hub:/var/lib/postrider
      - ./examples/compose/postrider.yaml:/var/lib/postrider/postrider.yaml:ro
    depends_on:
      kafka: { condition: service_healthy }
      postgres: { condition: service_healthy }
    stop_grace_period: 30s
    healthcheck:
      <<: *checks
      test: [CMD, node, -e, "fetch('http://127.0.0.1:8080/readyz').then(({ ok }) => process.exit(ok ? 0 : 1))"]

  listener:
    <<: *postrider
    command:
      [
        listen,
        --host,
        0.0.0.0,
        --port,
        "9000",
        --inbox,
        inbox.db,
        "--secret=${LISTENER_SECRET:?set it in .env, as docs/docker.md shows}",
      ]
    volumes: ["listener:/var/lib/postrider"]
    healthcheck:
      <<: *checks
      test: [CMD, node, -e, "net.connect(9000, '127.0.0.1', () => process.exit(0))"]

  kafka:
    image: apache/kafka:4.4.0
    restart: unless-stopped
    environment:
      KAFKA_NODE_ID: 1
      KAFKA_PROCESS_ROLES: broker,controller
      KAFKA_CONTROLLER_QUORUM_VOTERS: 1@127.0.0.1:19093
      KAFKA_CONTROLLER_LISTENER_NAMES: CONTROLLER
      # INSIDE is for the other containers, and OUTSIDE for programs on this machine.
      KAFKA_LISTENERS: INSIDE://:19092,OUTSIDE://:9092,CONTROLLER://127.0.0.1:19093
      KAFKA_ADVERTISED_LISTENERS: INSIDE://kafka:19092,OUTSIDE://127.0.0.1:9092
      KAFKA_LISTENER_SECURITY_PROTOCOL_MAP: INSIDE:PLAINTEXT,OUTSIDE:PLAINTEXT,CONTROLLER:PLAINTEXT
      KAFKA_INTER_BROKER_LISTENER_NAME: INSIDE
      KAFKA_LOG_DIRS: /var/lib/kafka/data
      KAFKA_OFFSETS_TOPIC_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_MIN_ISR: 1
    ports: ["127.0.0.1:9092:9092"]
    volumes: ["kafka:/var/lib/kafka/data"]
    healthcheck:
      <<: *checks
      test: [CMD, /opt/kafka/bin/kafka-topics.sh, --bootstrap-server, "kafka:19092", --list]

  postgres:
    image: postgres:17
    restart: unless-stopped
    # A node opens up to 17 connections, and the tests run many nodes.
    command: [postgres, -c, max_connections=300]
    environment:
      POSTGRES_USER: postrider
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set it in .env, as docs/docker.md shows}
    ports: ["127.0.0.1:5432:5432"]
    volumes: ["postgres:/var/lib/postgresql/data"]
    healthcheck:
      <<: *checks
      # Over TCP, since the server that sets up a new volume answers on its socket and then stops.
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, postrider]

volumes:
  hub:
  listener:
  kafka:
  postgres:
