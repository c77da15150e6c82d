# Hooklane with PostgreSQL. docs/docker.md shows how to create the .env file that this reads.
services:
  hooklane:
    build: .
    init: true
    restart: unless-stopped
    # Longer than --stop-timeout (25s), so that in-flight requests finish.
    stop_grace_period: 30s
    depends_on:
      postgres:
        condition: service_healthy
    ports:
      - "127.0.0.1:4400:4400"
    environment:
      DATABASE_URL: postgres://hooklane:${POSTGRES_PASSWORD:?set it in .env}@postgres:5432/hooklane
      HOOKLANE_OPERATOR_KEY: ${HOOKLANE_OPERATOR_KEY:?set it in .env}
      HOOKLANE_TOKEN_SECRET: ${HOOKLANE_TOKEN_SECRET:?set it in .env}
      HOOKLANE_ENCRYPTION_KEY: ${HOOKLANE_ENCRYPTION_KEY:?set it in .env}
      HOOKLANE_PUBLIC_URL: ${HOOKLANE_PUBLIC_URL:-http://127.0.0.1:4400}

  postgres:
    image: postgres:18
    restart: unless-stopped
    environment:
      POSTGRES_USER: hooklane
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set it in .env}
    healthcheck:
      # Over TCP: during initialization, the image's temporary server listens only on a Unix socket.
      test: ["CMD", "pg_isready", "--host", "127.0.0.1", "--username", "hooklane"]
      interval: 2s
      retries: 30
    volumes:
      - postgres:/var/lib/postgresql

volumes:
  postgres:
