# Every process reports the cluster's gauges, hence `max`. Nothing here fires for one customer's endpoint or token.
groups:
  - name: switchboard
    rules:
      - alert: NoApi
        expr: absent(switchboard_streams_open)
        for: 1m
        labels: { severity: page }
        annotations:
          summary: No api answers scrapes.
          action: Start the api and read its log. If it is running, check that METRICS_PORT is 9090.

      - alert: NoWorker
        expr: max by (role) (switchboard_workers) == 0
        for: 1m
        labels: { severity: page }
        annotations:
          summary: "No {{ $labels.role }} is alive."
          action: Start one and read its log. What was accepted waits in Postgres.

      - alert: ServerUnreachable
        expr: min by (server) (switchboard_server_up) == 0
        for: 1m
        labels: { severity: page }
        annotations:
          summary: "A process cannot reach {{ $labels.server }}."
          action: Run `switchboard doctor` and bring the server back. The roles resume by themselves.

      - alert: WorkUnclaimed
        expr: max by (stage) (switchboard_backlog_overdue_seconds{state="due"} or switchboard_backlog_overdue_seconds{stage="send",state="capped"}) > 60
        for: 2m
        labels: { severity: page }
        annotations:
          summary: "{{ $labels.stage }} work has been due for {{ $value | humanizeDuration }}."
          action: Add gates (send), dispatchers (webhook) or pollers (inbound) if they are busy. If they are idle, look at Postgres's load and locks.

      - alert: RequestsFailing
        expr: sum(rate(switchboard_http_requests_total{status=~"500|503",route!="/readyz"}[5m])) / sum(rate(switchboard_http_requests_total{route!~"/healthz|/readyz"}[5m])) > 0.05
        for: 5m
        labels: { severity: page }
        annotations:
          summary: "{{ $value | humanizePercentage }} of requests get 500 or 503."
          action: See the refusals by code. For not_accepted, add gates. For a 500, search the logs for "unexpected fault".

      - alert: ChannelFailing
        expr: sum by (channel) (rate(switchboard_channel_calls_total{result=~"unavailable|unknown"}[5m])) / sum by (channel) (rate(switchboard_channel_calls_total[5m])) > 0.25
        for: 5m
        labels: { severity: page }
        annotations:
          summary: "{{ $value | humanizePercentage }} of calls to {{ $labels.channel }} fail."
          action: Check the network and DNS from a gate, and the channel's status. Messages wait for up to 72 hours.

      - alert: SandboxBotDown
        expr: max by (state) (switchboard_senders{kind="shared",state=~"flagged|polling_conflict"}) > 0
        for: 5m
        labels: { severity: ticket }
        annotations:
          summary: "The sandbox bot's state is {{ $labels.state }}."
          action: Stop the other program that polls it, or set a new TELEGRAM_SANDBOX_TOKEN and restart the pollers.

      - alert: DeliveryUnknown
        expr: sum(increase(switchboard_sends_total{outcome="delivery_unknown"}[15m])) > 5
        labels: { severity: ticket }
        annotations:
          summary: Messages are ending with no word on whether they arrived.
          action: Look for gates that were killed (out of memory, or without SIGTERM), and for timeouts to the channel.

      - alert: WorkSetAside
        expr: max by (kind) (switchboard_set_aside_items) > 0
        labels: { severity: ticket }
        annotations:
          summary: Work of the kind {{ $labels.kind }} met a fault every time, and is set aside.
          action: Run `switchboard set-aside list`, find the fault in the logs, then retry or drop the work.

      - alert: WorkerStandingBy
        expr: max by (role) (switchboard_workers_standing_by) > 0
        for: 30m
        labels: { severity: ticket }
        annotations:
          summary: A {{ $labels.role }} takes no work, because a setting differs from its peers'.
          action: Run `switchboard doctor`, which names the worker and the setting.

      - alert: FilesWaiting
        expr: sum by (during) (increase(switchboard_file_faults_total[5m])) > 0
        for: 6m
        labels: { severity: page }
        annotations:
          summary: "Files fail during {{ $labels.during }}, for a fault of ours."
          action: Run switchboard doctor. Check the disk, DATA_DIR or S3_URL on every role, and the scanner. People's files and sends wait meanwhile.
