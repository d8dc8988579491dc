# For a Prometheus on the network of docker-compose.yml. Put the scoring key (`elek keys`) into elek.key.
rule_files: [alerts.yml]
scrape_configs:
  - job_name: elek
    authorization: {credentials_file: elek.key}
    dns_sd_configs:
      - {type: A, port: 9100, names: [worker, worker-gpu, fetch, alerts, trends, trainer, console]}
    relabel_configs:
      - {source_labels: [__meta_dns_name], target_label: role}
