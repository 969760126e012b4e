# Three workers and a coordinator that share a folder of data; see docs/guide/deployment.md.
name: tercet

x-tercet: &tercet
  image: tercet
  pull_policy: never
  user: ${TERCET_USER:?set it to the owner of the keys, such as 1000:1000}
  read_only: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  # For s3://. Each is passed on only if it is set where Compose runs.
  environment:
    - AWS_ACCESS_KEY_ID
    - AWS_SECRET_ACCESS_KEY
    - AWS_SESSION_TOKEN
    - AWS_REGION
    - AWS_DEFAULT_REGION
    - AWS_ENDPOINT_URL
    - AWS_ENDPOINT_URL_S3

x-worker: &worker
  <<: *tercet
  restart: unless-stopped
  mem_limit: 2g

x-config: &config ./config/cluster.yaml:/etc/tercet/cluster.yaml:ro
x-data: &data ${TERCET_DATA:?set it to the folder of your files}:/data:ro

services:
  w1:
    <<: *worker
    command: tercet-worker --config /etc/tercet/cluster.yaml --name w1
    healthcheck:
      test: tercet-worker --config /etc/tercet/cluster.yaml --name w1 --check
      interval: 10s
    volumes: [*config, *data, /var/tmp, "./config/w1.key:/etc/tercet/worker.key:ro"]
  w2:
    <<: *worker
    command: tercet-worker --config /etc/tercet/cluster.yaml --name w2
    healthcheck:
      test: tercet-worker --config /etc/tercet/cluster.yaml --name w2 --check
      interval: 10s
    volumes: [*config, *data, /var/tmp, "./config/w2.key:/etc/tercet/worker.key:ro"]
  w3:
    <<: *worker
    command: tercet-worker --config /etc/tercet/cluster.yaml --name w3
    healthcheck:
      test: tercet-worker --config /etc/tercet/cluster.yaml --name w3 --check
      interval: 10s
    volumes: [*config, *data, /var/tmp, "./config/w3.key:/etc/tercet/worker.key:ro"]

  tercet:
    <<: *tercet
    profiles: [coordinator]
    entrypoint: [tercet]
    working_dir: /data
    depends_on:
      w1: {condition: service_healthy}
      w2: {condition: service_healthy}
      w3: {condition: service_healthy}
    volumes: [*config, *data, /var/tmp, "./config/coordinator.key:/etc/tercet/coordinator.key:ro"]
