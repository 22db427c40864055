groups:
  - name: coppice
    rules:
      - alert: CoppiceNotReconciling
        expr: absent(coppice_leader == 1)
        for: 5m
        labels:
          severity: critical
        annotations:
          summary: No replica of Coppice is reconciling.
          description: Running pods are safe, but none is replaced, scaled or updated. Check the operator's pods and its Lease.

      - alert: CoppiceYielding
        expr: max(coppice_yielding) == 1
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: Coppice is holding back because another operator is running.
          description: The operator's log names it. Stop one of the two.

      - alert: CoppiceApiErrors
        expr: |
          sum(rate(coppice_api_requests_total{code=~"0|401|403|429|5.."}[5m]))
            / sum(rate(coppice_api_requests_total[5m])) > 0.05
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: The API server fails or refuses {{ $value | humanizePercentage }} of Coppice's requests.
          description: Code 403 is a missing right, a quota or an admission policy. The others point at the API server.

      - alert: CoppiceWatchesRestarting
        expr: sum by (kind) (increase(coppice_watch_restarts_total[10m])) > 30
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: The watch on {{ $labels.kind }} keeps breaking.
          description: Coppice sees changes late. Check the load on the API server, and any proxy in front of it.

      - alert: CoppiceBacklog
        expr: max(coppice_queue_depth) > 0
        for: 30m
        labels:
          severity: warning
        annotations:
          summary: Coppice has not caught up with its work for half an hour.
          description: If the request rate sits at runtimeClientConnection.qps, raise that limit.

      - alert: CoppiceGangsWaiting
        expr: max by (reason) (coppice_gangs_waiting) > 0
        for: 30m
        labels:
          severity: warning
        annotations:
          summary: Gangs have been waiting to be scheduled for half an hour ({{ $labels.reason }}).
          description: Find them with "kubectl get podgangs -A". Their conditions say what they lack.

      - alert: CoppiceRolloutStalled
        expr: max(coppice_rollouts_stalled) > 0
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: An update has missed its progress deadline.
          description: Find the set with "kubectl get podcliquesets -A -o wide". Its UpdateInProgress condition names what is stuck.

      - alert: CoppiceGangTerminated
        expr: sum by (scope) (increase(coppice_gang_terminations_total[15m])) > 0
        labels:
          severity: warning
        annotations:
          summary: A {{ $labels.scope }} was restarted as a whole.
          description: It stayed below its minimum for longer than terminationDelay. The set's events say which.

      - alert: CoppiceWebhookFailing
        expr: sum by (webhook) (rate(coppice_webhook_requests_total{result="failed"}[5m])) > 0
        for: 10m
        labels:
          severity: critical
        annotations:
          summary: The webhook {{ $labels.webhook }} fails to answer.
          description: It fails closed, so users' edits are refused. The operator's log has the errors.

      - alert: CoppiceCertificateExpiring
        expr: min(coppice_webhook_certificate_expiry_timestamp_seconds) - time() < 7 * 86400
        for: 1h
        labels:
          severity: critical
        annotations:
          summary: The webhooks' certificate expires within a week.
          description: After that no set can be created or edited. Renew a manual certificate; for an automatic one, read the operator's log.
