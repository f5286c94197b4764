global:
  scrape_interval: 15s
  evaluation_interval: 15s

rule_files:
  - alerts.yml

# A Compose service's name has an A record for each of its containers, so `--scale` needs no change here.
scrape_configs:
  - job_name: switchboard
    dns_sd_configs:
      - names: [api, apis, gate, dispatcher, poller]
        type: A
        port: 9090
        refresh_interval: 10s
    relabel_configs:
      - source_labels: [__meta_dns_name]
        target_label: service
