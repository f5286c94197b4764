apiVersion: 1
providers:
  - name: Switchboard
    type: file
    options:
      path: /var/lib/grafana/dashboards
