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
          description: Look for slow or throttled (429) requests. If you set runtimeClientConnection.qps and the request rate sits there, raise it.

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

  # Between two leaders no set has any series. An alert that ends in "or ... ALERTS" keeps its state
  # meanwhile, for up to 10 minutes, so that it neither resolves nor starts its wait again.
  - name: coppice-sets
    rules:
      # A set that is new, or wakes from zero, has an hour to load.
      - alert: CoppiceSetUnavailable
        expr: |
          max by (set_namespace, set) (
            coppice_set_available_replicas == 0 and coppice_set_desired_replicas > 0
          )
          and on (set_namespace, set) (
            max_over_time(coppice_set_available_replicas[1h]) > 0
              or max_over_time(coppice_set_desired_replicas[15m] offset 45m) > 0
          )
          or (max by (set_namespace, set) (ALERTS{alertname="CoppiceSetUnavailable"})
            and on () max_over_time(coppice_cache_synced[10m]) == 1 unless on () coppice_cache_synced == 1)
        for: 15m
        labels:
          severity: warning
          namespace: "{{ $labels.set_namespace }}"
        annotations:
          summary: The set {{ $labels.set_namespace }}/{{ $labels.set }} has no available replica.
          description: Run "coppice why {{ $labels.set }} -n {{ $labels.set_namespace }}".

      - alert: CoppiceRoleDegraded
        expr: |
          max by (set_namespace, set, role) (
            coppice_role_available_units < coppice_role_desired_units
              unless on (set_namespace, set) coppice_set_rollout_in_progress > coppice_set_rollout_stalled
          )
          or (max by (set_namespace, set, role) (ALERTS{alertname="CoppiceRoleDegraded"})
            and on () max_over_time(coppice_cache_synced[10m]) == 1 unless on () coppice_cache_synced == 1)
        for: 30m
        labels:
          severity: warning
          namespace: "{{ $labels.set_namespace }}"
        annotations:
          summary: The role {{ $labels.role }} of {{ $labels.set_namespace }}/{{ $labels.set }} has been short of pods or replicas for half an hour.
          description: Run "coppice why {{ $labels.set }} -n {{ $labels.set_namespace }}".

      # One failure restarts many containers of a multi-node engine, so this goes by time, not by number.
      - alert: CoppiceRoleRestarting
        expr: |
          sum by (set_namespace, set, role) (
            increase(coppice_role_container_restarts_total[15m]) + increase(coppice_role_pod_failures_total[15m])
          ) > 0 unless on (set_namespace, set)
            last_over_time(coppice_set_rollout_in_progress[5m]) > last_over_time(coppice_set_rollout_stalled[5m])
        for: 30m
        labels:
          severity: warning
          namespace: "{{ $labels.set_namespace }}"
        annotations:
          summary: The role {{ $labels.role }} of {{ $labels.set_namespace }}/{{ $labels.set }} keeps crashing.
          description: Run "coppice why {{ $labels.set }} -n {{ $labels.set_namespace }}" and "coppice logs {{ $labels.set }} {{ $labels.role }} --previous -n {{ $labels.set_namespace }}".

      - alert: CoppiceGangsWaiting
        expr: |
          max by (set_namespace, set, reason) (coppice_set_waiting_gangs) > 0
          or (max by (set_namespace, set, reason) (ALERTS{alertname="CoppiceGangsWaiting"})
            and on () max_over_time(coppice_cache_synced[10m]) == 1 unless on () coppice_cache_synced == 1)
        for: 30m
        labels:
          severity: warning
          namespace: "{{ $labels.set_namespace }}"
        annotations:
          summary: Gangs of {{ $labels.set_namespace }}/{{ $labels.set }} have been waiting to be scheduled for half an hour ({{ $labels.reason }}).
          description: Run "coppice why {{ $labels.set }} -n {{ $labels.set_namespace }}".

      - alert: CoppiceRolloutStalled
        expr: |
          max by (set_namespace, set) (coppice_set_rollout_stalled) > 0
          or (max by (set_namespace, set) (ALERTS{alertname="CoppiceRolloutStalled"})
            and on () max_over_time(coppice_cache_synced[10m]) == 1 unless on () coppice_cache_synced == 1)
        for: 5m
        labels:
          severity: warning
          namespace: "{{ $labels.set_namespace }}"
        annotations:
          summary: The update of {{ $labels.set_namespace }}/{{ $labels.set }} has missed its progress deadline.
          description: Run "coppice why {{ $labels.set }} -n {{ $labels.set_namespace }}".

      - alert: CoppiceGangTerminated
        expr: |
          sum by (set_namespace, set, role) (
            increase(coppice_set_restarts_total{cause="gang-termination"}[15m])
              or increase(coppice_role_restarts_total{cause="gang-termination"}[15m])
          ) > 0
        labels:
          severity: warning
          namespace: "{{ $labels.set_namespace }}"
        annotations:
          summary: A replica of {{ with $labels.role }}the role {{ . }} of {{ end }}{{ $labels.set_namespace }}/{{ $labels.set }} was restarted as a whole.
          description: It stayed below its minimum for longer than terminationDelay. Run "coppice why {{ $labels.set }} -n {{ $labels.set_namespace }}".
