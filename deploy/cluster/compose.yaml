# Two nodes behind Caddy, with Postgres and Valkey. Untested.
# HOST=example.com PASSWORD=… docker compose up --build
name: duan

x-node: &node
  build: { context: ../.., dockerfile: deploy/Dockerfile }
  restart: unless-stopped
  stop_grace_period: 30s
  depends_on:
    postgres: { condition: service_healthy }
  environment:
    DUAN_PUBLIC_URL: https://${HOST:?}
    DUAN_DATABASE_URL: postgres://duan@postgres/duan
    # In the URL, a password with / @ or # would have to be escaped.
    PGPASSWORD: ${PASSWORD:?}
    DUAN_REDIS_URL: redis://valkey
    DUAN_TRUSTED_PROXIES: 172.28.0.0/24

services:
  # Each has a volume of its own for its journal, which replicas of one service would not.
  node1:
    <<: *node
    volumes: [node1:/data]
  node2:
    <<: *node
    volumes: [node2:/data]
  postgres:
    image: postgres:17
    restart: unless-stopped
    environment: { POSTGRES_USER: duan, POSTGRES_PASSWORD: "${PASSWORD}" }
    volumes: [postgres:/var/lib/postgresql/data]
    healthcheck:
      test: pg_isready --host 127.0.0.1 --username duan
      interval: 5s
  # It has no password, since only these services can reach it.
  valkey:
    image: valkey/valkey:8
    restart: unless-stopped
    command: [valkey-server, --save, "", --maxmemory, 256mb, --maxmemory-policy, volatile-lru]
  caddy:
    image: caddy:2
    restart: unless-stopped
    ports: ["80:80", "443:443"]
    volumes: [caddy:/data]
    configs: [{ source: caddy, target: /etc/caddy/Caddyfile }]

configs:
  caddy:
    content: |
      {
        on_demand_tls {
          ask http://node1:8080/-/domain-check
        }
      }
      https:// {
        tls {
          on_demand
        }
        reverse_proxy node1:8080 node2:8080 {
          lb_try_duration 5s
        }
      }

networks:
  default:
    ipam: { config: [{ subnet: 172.28.0.0/24 }] }

volumes: { node1: {}, node2: {}, postgres: {}, caddy: {} }
